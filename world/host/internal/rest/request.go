package rest

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"reflect"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/troupe-net/troupe/actors/reasons"
)

// maxBody bounds the body of a request to a [Route].
const maxBody = 1 << 20

// ReadBody reads a body that an http.MaxBytesReader bounds.
func ReadBody(r *http.Request) ([]byte, error) {
	body, err := io.ReadAll(r.Body)
	if over, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, Errorf(http.StatusRequestEntityTooLarge, reasons.TooLarge, "the body is over %d bytes; send less", over.Limit)
	} else if err != nil {
		return nil, BadRequest("the body cannot be read: %v", err)
	}
	return body, nil
}

// Decode reads a body of one JSON object, or of nothing.
func Decode(r *http.Request, into any) error {
	body, err := ReadBody(r)
	if err != nil {
		return err
	}
	if body = bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\ufeff"))); len(body) == 0 {
		return nil
	}
	// The decoder would mend bad bytes, and so could give two accounts one name.
	if !utf8.Valid(body) || bytes.IndexByte(body, 0) >= 0 {
		return BadRequest("the body is not UTF-8 text; send its JSON as UTF-8")
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		field := wrong.Field[strings.LastIndex(wrong.Field, ".")+1:]
		return BadRequest("%q is a JSON %.40s; make it %s", field, wrong.Value, jsonKind(wrong.Type))
	} else if ok {
		return BadRequest("the body is a JSON %.40s; make it an object, such as {}", wrong.Value)
	} else if err != nil {
		return BadRequest("the body is not what this route takes: %.300s; send one JSON object with any of the route's fields: %s",
			strings.TrimPrefix(err.Error(), "json: "), jsonFields(into))
	}
	if decoder.InputOffset() < int64(len(body)) {
		return BadRequest("the body goes on after its JSON object; send only one")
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

// Number reads a query parameter that is a whole number. It is required if its standard is below its least.
func Number(r *http.Request, name string, standard, least, most uint64) (uint64, error) {
	if !r.URL.Query().Has(name) && standard >= least {
		return standard, nil
	}
	text := r.URL.Query().Get(name)
	n, err := strconv.ParseUint(text, 10, 64)
	if err != nil || n < least || n > most {
		return 0, BadRequest("the parameter %s is %.40q; make it a whole number from %d to %d", name, text, least, most)
	}
	return n, nil
}
