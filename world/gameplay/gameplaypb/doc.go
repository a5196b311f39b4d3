// Package gameplaypb is the generated code of package gameplay's default classes.
package gameplaypb
