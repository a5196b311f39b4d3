package impl

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/internal/schema"
	"github.com/troupe-net/troupe/proto/troupepb"
)

// Handler is a method that the schema lets a behaviour have.
type Handler struct {
	// Interface is a nil pointer to the interface of that one method.
	Interface any
	// Source is the file and line that declare it.
	Source string
	// Required says that the server cannot do without it.
	Required bool
	// belongs says where a hook belongs, if not in this class.
	belongs string
}

// hooks returns all the methods that the runtime looks for by itself.
func hooks(class *schema.Class) []Handler {
	only := func(fits bool, of string, hook any) Handler {
		if fits && !class.Component {
			return Handler{Interface: hook}
		}
		if of == "actors" {
			return Handler{Interface: hook, belongs: "actors, and this is a component; move it to the actor"}
		}
		return Handler{Interface: hook, belongs: of + ", and " + class.Name + " is none; move it there, or rename the method"}
	}
	mode, instance := class.Kind == troupepb.ActorOptions_GAME_MODE, class.Kind == troupepb.ActorOptions_GAME_INSTANCE
	controller, state := class.Kind == troupepb.ActorOptions_CONTROLLER, class.Kind == troupepb.ActorOptions_PLAYER_STATE
	ofPlayers := func(hook any) Handler {
		if class.Component {
			return Handler{Interface: hook}
		}
		return only(mode || controller || state, "a GAME_MODE, CONTROLLER or PLAYER_STATE", hook)
	}
	return []Handler{
		{Interface: (*actors.BeginPlayHook)(nil)}, {Interface: (*actors.TickHook)(nil)}, {Interface: (*actors.PostTickHook)(nil)},
		{Interface: (*actors.EndPlayHook)(nil)}, {Interface: (*actors.PostRepNotifiesHook)(nil)}, {Interface: (*actors.RoleChangedHook)(nil)},
		only(true, "actors", (*actors.UndeliveredHook)(nil)),
		only(true, "actors", (*actors.IsRelevantForHook)(nil)),
		only(controller, "a CONTROLLER", (*actors.PawnChangedHook)(nil)),
		only(class.Predicted, "a predicted PAWN", (*actors.CorrectedHook)(nil)),
		only(mode, "a GAME_MODE", (*actors.PreLoginHook)(nil)),
		only(mode, "a GAME_MODE", (*actors.PostLoginHook)(nil)),
		only(mode, "a GAME_MODE", (*actors.LogoutHook)(nil)),
		ofPlayers((*actors.ConnectionChangedHook)(nil)),
		ofPlayers((*actors.SpectatorChangedHook)(nil)),
		only(mode || instance, "a GAME_MODE or GAME_INSTANCE", (*actors.HostDrainingHook)(nil)),
		only(instance, "a GAME_INSTANCE", (*actors.LoadLevelHook)(nil)),
		only(instance, "a GAME_INSTANCE", (*actors.PlacedDestroyedHook)(nil)),
	}
}

var handlerLike = regexp.MustCompile(`^(On|Validate|Receive|Answer)\p{Lu}`)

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
	allowed := slices.Concat(hooks(class), binding.Handlers)
	for m := range behaviour.Methods() {
		if _, generated := reflect.TypeOf(binding.Base).MethodByName(m.Name); generated {
			continue
		}
		fault := ""
		h, found := named(allowed, m.Name)
		switch {
		case found && h.belongs != "":
			fault = "is a hook of " + h.belongs
		case m.Name == "Step" && class.Input != nil && !class.Predicted:
			fault = "would never run, as " + class.Name + " is not predicted; give it predicted: true, or rename the method"
		case !found && m.Name == "OnInput" && class.Predicted:
			fault = "would never run, as " + class.Name + " is predicted; name it Step"
		case found && (h.method().Name != m.Name || !behaviour.Implements(reflect.TypeOf(h.Interface).Elem())):
			fault = "would never run; declare it as " + signature(h.method())
		case !found && handlerLike.MatchString(m.Name):
			fault = "looks like a handler, but " + class.Name + " has no such call, message, question, validator or notifying property; declare it in the schema, or rename the method"
		}
		if fault != "" {
			faults = append(faults, fmt.Errorf("%s: the method %s of %s %s", source(behaviour, m.Name), m.Name, behaviour, fault))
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

// source returns where a method of a pointer type is declared. The compiler's
// wrappers, for value receivers and embedded types, have no place of their own.
func source(pointer reflect.Type, name string) string {
	t := pointer.Elem()
	for _, receiver := range []reflect.Type{t, pointer} {
		if m, ok := receiver.MethodByName(name); ok && m.Func.IsValid() {
			pc := m.Func.Pointer()
			if file, line := runtime.FuncForPC(pc).FileLine(pc); file != "<autogenerated>" {
				return fmt.Sprintf("%s:%d", file, line)
			}
		}
	}
	for i := 0; t.Kind() == reflect.Struct && i < t.NumField(); i++ {
		embedded := t.Field(i).Type
		if embedded.Kind() != reflect.Pointer {
			embedded = reflect.PointerTo(embedded)
		}
		if _, ok := embedded.MethodByName(name); ok && t.Field(i).Anonymous && embedded != pointer {
			return source(embedded, name)
		}
	}
	return t.String()
}
