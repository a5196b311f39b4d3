package actors

import "reflect"

// Behaviour returns the B among the running actor's behaviours: its own, or else that
// of its oldest such component, or else a B that one of them embeds, as a client's may
// after [Game.With]. With it, an actor and its components reach each other.
func Behaviour[B any](c *Context) (B, bool) {
	for _, find := range [...]func(any) (B, bool){is[B], embeds[B]} {
		if b, ok := find(c.in().Behaviour()); ok {
			return b, true
		}
		for _, p := range c.in().Components() {
			if b, ok := find(p.Behaviour()); ok {
				return b, true
			}
		}
	}
	var none B
	return none, false
}

func is[B any](behaviour any) (B, bool) {
	b, ok := behaviour.(B)
	return b, ok
}

// embeds looks through the structs that a behaviour embeds, and those that they do.
func embeds[B any](behaviour any) (b B, ok bool) {
	v := reflect.Indirect(reflect.ValueOf(behaviour))
	for i := 0; v.Kind() == reflect.Struct && i < v.NumField() && !ok; i++ {
		if f := reflect.Indirect(v.Field(i)); v.Type().Field(i).Anonymous && f.Kind() == reflect.Struct {
			inner := reflect.NewAt(f.Type(), f.Addr().UnsafePointer()).Interface() // The field may be unexported.
			if b, ok = is[B](inner); !ok && v.Field(i).Kind() == reflect.Struct {  // Pointers could lead in a circle.
				b, ok = embeds[B](inner)
			}
		}
	}
	return b, ok
}

// Component returns the running actor's component that is a B and has the key.
func Component[B any](c *Context, key uint32) (B, bool) {
	for _, p := range c.in().Components() {
		if b, ok := p.Behaviour().(B); ok && p.Key() == key {
			return b, true
		}
	}
	var none B
	return none, false
}
