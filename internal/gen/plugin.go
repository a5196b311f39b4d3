package gen

import (
	"errors"
	"fmt"
	"io"

	"google.golang.org/protobuf/cmd/protoc-gen-go/internal_gengo"
	"google.golang.org/protobuf/compiler/protogen"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/pluginpb"
)

// respond generates the classes' code, and with messages that of protoc-gen-go too.
func respond(request *pluginpb.CodeGeneratorRequest, messages bool) (*pluginpb.CodeGeneratorResponse, error) {
	plugin, err := protogen.Options{ImportRewriteFunc: unmark}.New(request)
	if err != nil {
		return nil, err
	}
	plugin.SupportedFeatures = internal_gengo.SupportedFeatures
	plugin.SupportedEditionsMinimum = internal_gengo.SupportedEditionsMinimum
	plugin.SupportedEditionsMaximum = internal_gengo.SupportedEditionsMaximum
	taken, faults := declaredNames(plugin)
	for _, file := range plugin.Files {
		if !file.Generate {
			continue
		}
		if messages {
			faults = append(faults, checkPlacement(file))
			internal_gengo.GenerateFile(plugin, file)
		}
		// The runtime imports its options, so they cannot import the runtime.
		if file.Desc.Path() != optionsFile {
			faults = append(faults, generateFile(plugin, file, taken[file.GoImportPath]))
		}
	}
	if err := errors.Join(faults...); err != nil {
		return nil, err
	}
	response := plugin.Response()
	if response.Error != nil {
		return nil, errors.New(response.GetError())
	}
	return response, nil
}

// Plugin answers protoc or buf, to run beside protoc-gen-go.
func Plugin(in io.Reader, out io.Writer) error {
	data, err := io.ReadAll(in)
	if err != nil {
		return err
	}
	request := &pluginpb.CodeGeneratorRequest{}
	if err := proto.Unmarshal(data, request); err != nil {
		return fmt.Errorf("the input is no request from protoc or buf: %w", err)
	}
	response, err := respond(request, false)
	if err != nil {
		response = &pluginpb.CodeGeneratorResponse{Error: proto.String(err.Error())}
	}
	if data, err = proto.Marshal(response); err != nil {
		return err
	}
	_, err = out.Write(data)
	return err
}
