// Package netcode carries authenticated, encrypted datagrams over UDP. It
// implements the public netcode 1.02 standard, and works with other
// implementations of it.
//
// A backend that shares a [Key] with the server calls [NewToken] and hands the
// token to one client over a secure channel. The client calls [Dial], and the
// [Server] passes the other end of the connection to its Accept function.
//
// # Choices within the standard
//
// A token connects to a server once. Afterwards that server refuses it from
// every address, the first included. A restarted server has forgotten it, so
// put something that does not outlive a restart in the user data, and check it
// in Admit. Reuse is checked before the client id, where the standard has it
// after. Either way the request is ignored, and only the counted reason differs.
//
// Keep-alives are sent twenty times per timeout, but between one and ten times
// a second, and only while no payloads are. The replay window is 1,024 packets,
// and a disconnect is sent ten times.
//
// # Departures from the standard
//
// Sequence numbers start at a random value instead of zero, at both ends. They
// are the cipher's nonces, and the keys come from the token, so counting from
// zero would repeat nonces whenever a token is dialled twice or reaches a second
// or restarted server. Receivers accept any starting point.
//
// A server forgets an unfinished handshake 10 s after its last request if the
// token has no timeout. A response counts only if its challenge was for the
// client id and user data of the last token from that address.
//
// A client whose own clock says that the token has expired waits 2 s for each
// server's challenge, instead of the whole timeout.
//
// # Other transports
//
// [Answer] and [Server.Redeem] let a token start a connection of another kind,
// as packages websocket and webtransport do. It still connects only once.
//
// # Structure
//
// The protocol is plain structs that take the time as an argument and do no
// I/O: gate and handshake are the two sides of connecting, session is one end
// of an established connection, and pacer says when to read the socket. Server,
// conn and the two clients add locks, clocks and sockets.
package netcode
