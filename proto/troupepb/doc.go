// Package troupepb is the Go code of troupe/troupe.proto: the options with which a
// schema declares its classes, and the messages that any schema may use, such as
// [Ref], [Vec3] and [CharacterInput]. docs/schema.md is the guide.
package troupepb
