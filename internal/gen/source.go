package gen

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/troupe-net/troupe/internal/textfile"
)

// normalise returns a schema's text as the parser needs it, whatever editor saved
// it, with every line where it was. It refuses what it could only guess at.
func normalise(name string, data []byte) (string, error) {
	text := textfile.Decode(data)
	if strings.TrimSpace(text) == "" {
		return "", fmt.Errorf(`%s:1:1: the file is empty; start it with syntax = "proto3"; and declare the game's classes`, name)
	}
	var out strings.Builder
	var s scanner
	line, column := 1, 0
	for i, r := range text {
		if column++; r == '\n' {
			line, column = line+1, 0
		}
		r, err := s.next(r, text[i:])
		if err != nil {
			return "", fmt.Errorf("%s:%d:%d: %w", name, line, column, err)
		}
		out.WriteRune(r)
	}
	return out.String(), nil
}

// scanner tells comments, strings and code apart.
type scanner struct {
	// closer ends the comment or the string that is open, and is empty in code.
	closer string
	// plain counts the characters to come that can neither open nor close one.
	plain int
}

// next returns what is to stand for r, with which rest begins.
func (s *scanner) next(r rune, rest string) (rune, error) {
	inString := s.closer == `"` || s.closer == "'"
	inCode := s.closer == ""
	s.advance(r, rest, inString)
	malformed := r == utf8.RuneError && !strings.HasPrefix(rest, string(utf8.RuneError))
	switch {
	case r == 0, malformed && (inCode || inString):
		return 0, errors.New("this is not text in UTF-8; save the file in that encoding, or remove the character")
	case inString:
		return r, nil
	case r == textfile.ByteOrderMark, inCode && r > unicode.MaxASCII && unicode.IsSpace(r):
		return ' ', nil
	case !inCode, unicode.IsSpace(r), r >= ' ' && r < unicode.MaxASCII:
		return r, nil
	case unicode.Is(unicode.Quotation_Mark, r):
		return 0, fmt.Errorf(`%q does not quote a string; type " instead`, r)
	}
	return 0, fmt.Errorf("%q can stand only in a comment or a string; remove it, and spell names with ASCII letters, digits and _", r)
}

func (s *scanner) advance(r rune, rest string, inString bool) {
	switch {
	case s.plain > 0:
		s.plain--
	case inString && r == '\\':
		s.plain = 1
	case inString && r == '\n': // The parser reports it.
		s.closer = ""
	case s.closer != "":
		if strings.HasPrefix(rest, s.closer) {
			s.closer, s.plain = "", len(s.closer)-1
		}
	case r == '"', r == '\'':
		s.closer = string(r)
	case strings.HasPrefix(rest, "//"):
		s.closer = "\n"
	case strings.HasPrefix(rest, "/*"):
		s.closer, s.plain = "*/", 1
	}
}
