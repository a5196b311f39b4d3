package arena

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

const longestNickname = 32

// CheckNickname returns why the server would not take a nickname, or nil. It
// refuses only what could upset a terminal or the text around it. The rest, "<b>"
// and "%s" included, is kept as it was written, and it is for a client to show as text.
func CheckNickname(text string) error {
	if !utf8.ValidString(text) {
		return errors.New("the nickname is not UTF-8; encode it as that")
	}
	if n := utf8.RuneCountInString(text); n > longestNickname {
		return fmt.Errorf("the nickname has %d characters; use at most %d", n, longestNickname)
	}
	for _, r := range text {
		if unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control) {
			return fmt.Errorf("the nickname has the control character %U; remove it", r)
		}
	}
	if strings.TrimSpace(text) == "" {
		return errors.New("the nickname is blank; write something")
	}
	return nil
}
