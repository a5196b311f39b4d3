package cluster

import (
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/anypb"

	"github.com/troupe-net/troupe/actors/reasons"
	pb "github.com/troupe-net/troupe/internal/clusterpb"
	"github.com/troupe-net/troupe/internal/drive"
	"github.com/troupe-net/troupe/internal/fleet"
)

// validText makes a text fit for protobuf. The remote drops a message that it cannot encode.
func validText(text string) string { return strings.ToValidUTF8(text, "\ufffd") }

func checkText(what string, texts ...string) error {
	for _, text := range texts {
		if !utf8.ValidString(text) {
			return fmt.Errorf("%s is %.100q; make it UTF-8", what, text)
		}
	}
	return nil
}

func failure(err error) *pb.Failure {
	reason, _ := errors.AsType[reasons.Reason](err)
	return &pb.Failure{Reason: string(reason), Text: validText(err.Error())}
}

func pack(message proto.Message) (*anypb.Any, error) {
	if message == nil {
		return nil, nil
	}
	return anypb.New(message)
}

func unpack(packed *anypb.Any) (proto.Message, error) {
	if packed == nil {
		return nil, nil
	}
	message, err := packed.UnmarshalNew()
	if err != nil {
		return nil, fmt.Errorf("the match's node cannot read a %.200s: %w; run the same game on all nodes", packed.MessageName(), err)
	}
	return message, nil
}

func packCreate(game string, o fleet.Options) (*pb.Create, error) {
	params, err := pack(o.Params)
	return &pb.Create{
		Game: game, Params: params, Level: o.Level, Pool: o.Pool, MaxPlayers: int64(o.MaxPlayers),
		ReconnectGraceNs: int64(o.ReconnectGrace), EmptyTimeoutNs: int64(o.EmptyTimeout),
	}, errors.Join(err, checkText("the pool", o.Pool), checkText("the level", o.Level))
}

func unpackOptions(c *pb.Create) (fleet.Options, error) {
	params, err := unpack(c.Params)
	return fleet.Options{
		Params: params, Level: c.Level, Pool: c.Pool, MaxPlayers: int(c.MaxPlayers),
		ReconnectGrace: time.Duration(c.ReconnectGraceNs), EmptyTimeout: time.Duration(c.EmptyTimeoutNs),
	}, err
}

func packParty(p drive.Party) (*pb.Party, error) {
	data, err := pack(p.Data)
	return &pb.Party{Names: p.Names, Spectator: p.Spectator, JoinData: data}, errors.Join(err, checkText("a player's name", p.Names...))
}

func unpackParty(p *pb.Party) (drive.Party, error) {
	if len(p.GetNames()) == 0 {
		return drive.Party{}, errors.New("the party has nobody in it")
	}
	data, err := unpack(p.JoinData)
	return drive.Party{Names: p.Names, Spectator: p.Spectator, Data: data}, err
}
