package impl

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"runtime"
	"strings"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/internal/schema"
)

// Handler is a method that the schema lets a behaviour have.
type Handler struct {
	// Interface is a nil pointer to the interface of that one method.
	Interface any
	// Source is the file and line that declare it.
	Source string
	// Required says that the server cannot do without it.
	Required bool
}

var handlerLike = regexp.MustCompile(`^(On|Validate)\p{Lu}`)

func (h Handler) method() reflect.Method { return reflect.TypeOf(h.Interface).Elem().Method(0) }

func signature(m reflect.Method) string { return m.Name + strings.TrimPrefix(m.Type.String(), "func") }

// check compares a behaviour type with its class. With server it lists the
// handlers that a server lacks, and without it the methods that would never run.
func check(behaviour reflect.Type, binding *Binding, class *schema.Class, server bool) error {
	if behaviour.Kind() != reflect.Pointer {
		return fmt.Errorf("the constructor of %s returns %s; make it return a pointer to the behaviour's struct", class.Name, behaviour)
	}
	var faults []error
	if server {
		for _, h := range binding.Handlers {
			if _, ok := behaviour.MethodByName(h.method().Name); h.Required && !ok {
				faults = append(faults, fmt.Errorf("%s: the server needs a handler for this; give %s the method %s", h.Source, behaviour, signature(h.method())))
			}
		}
		return errors.Join(faults...)
	}
	allowed := append([]Handler{
		{Interface: (*actors.BeginPlayer)(nil)}, {Interface: (*actors.Ticker)(nil)}, {Interface: (*actors.EndPlayer)(nil)},
		{Interface: (*actors.PostRepNotifier)(nil)}, {Interface: (*actors.RoleWatcher)(nil)},
	}, binding.Handlers...)
	actorsOnly := []Handler{{Interface: (*actors.UndeliveredHandler)(nil)}, {Interface: (*actors.RelevancyJudge)(nil)}}
	for m := range behaviour.Methods() {
		if _, generated := reflect.TypeOf(binding.Base).MethodByName(m.Name); generated {
			continue
		}
		fault := ""
		h, found := named(append(allowed, actorsOnly...), m.Name)
		_, forActors := named(actorsOnly, m.Name)
		switch {
		case forActors && class.Component:
			fault = "is a hook of actors, and this is a component; move it to the actor"
		case found && (h.method().Name != m.Name || !behaviour.Implements(reflect.TypeOf(h.Interface).Elem())):
			fault = "would never run; declare it as " + signature(h.method())
		case !found && handlerLike.MatchString(m.Name):
			fault = "looks like a handler, but " + class.Name + " has no such call, message, validator or notifying property; declare it in the schema, or rename the method"
		}
		if fault != "" {
			faults = append(faults, fmt.Errorf("%s: the method %s of %s %s", source(behaviour, m), m.Name, behaviour, fault))
		}
	}
	return errors.Join(faults...)
}

// named finds a handler by name, whatever its case if none has it exactly.
func named(handlers []Handler, name string) (found Handler, ok bool) {
	for _, h := range handlers {
		if h.method().Name == name {
			return h, true
		}
		if strings.EqualFold(h.method().Name, name) {
			found, ok = h, true
		}
	}
	return found, ok
}

func source(behaviour reflect.Type, m reflect.Method) string {
	if declared, ok := behaviour.Elem().MethodByName(m.Name); ok {
		m = declared // It has a value receiver, and m is the compiler's wrapper.
	}
	pc := m.Func.Pointer()
	file, line := runtime.FuncForPC(pc).FileLine(pc)
	return fmt.Sprintf("%s:%d", file, line)
}
