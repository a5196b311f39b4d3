// Package hidden lets an exported type carry a value for Troupe's other packages,
// with nothing in its API to show for it.
package hidden

// Field holds the value. Embed it under an unexported alias: it then promotes only
// an unexported method, through which this package reaches it.
type Field[T any] struct{ value T }

func (f *Field[T]) field() *T { return &f.value }

// Holder is a pointer to a struct that embeds a [Field].
type Holder[T any] interface{ field() *T }

// Get returns a holder's value.
func Get[T any](h Holder[T]) T { return *h.field() }

// Set gives a holder its value.
func Set[T any](h Holder[T], value T) { *h.field() = value }
