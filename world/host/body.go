package host

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"strings"
	"unicode/utf8"

	"github.com/troupe-net/troupe/actors/reasons"
)

// maxBody bounds a request's body.
const maxBody = 1 << 20

func readBody(r *http.Request) ([]byte, error) {
	body, err := io.ReadAll(r.Body)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, problem{http.StatusRequestEntityTooLarge, string(reasons.TooLarge), fmt.Sprintf("the body is over %d bytes; send less", maxBody)}
	} else if err != nil {
		return nil, badRequest("the body cannot be read: %v", err)
	}
	return body, nil
}

// decode reads a body of one JSON object, or of nothing.
func decode(r *http.Request, into any) error {
	body, err := readBody(r)
	if err != nil {
		return err
	}
	if body = bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\ufeff"))); len(body) == 0 {
		return nil
	}
	// The decoder would mend bad bytes, and so could give two accounts one name.
	if !utf8.Valid(body) || bytes.IndexByte(body, 0) >= 0 {
		return badRequest("the body is not UTF-8 text; send its JSON as UTF-8")
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		field := wrong.Field[strings.LastIndex(wrong.Field, ".")+1:]
		return badRequest("%q is a JSON %.40s; make it %s", field, wrong.Value, jsonKind(wrong.Type))
	} else if ok {
		return badRequest("the body is a JSON %.40s; make it an object, such as {}", wrong.Value)
	} else if err != nil {
		return badRequest("the body is not what this route takes: %.300s; send one JSON object with any of the route's fields: %s",
			strings.TrimPrefix(err.Error(), "json: "), jsonFields(into))
	}
	if decoder.InputOffset() < int64(len(body)) {
		return badRequest("the body goes on after its JSON object; send only one")
	}
	return nil
}

// jsonKind names a field's type as a JSON caller knows it.
func jsonKind(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "a list of strings"
	}
	return "a whole number"
}

// jsonFields lists the fields of a pointer to a request.
func jsonFields(request any) string {
	var names []string
	for _, f := range reflect.VisibleFields(reflect.TypeOf(request).Elem()) {
		if name := f.Tag.Get("json"); name != "" {
			names = append(names, name)
		}
	}
	return strings.Join(names, ", ")
}
