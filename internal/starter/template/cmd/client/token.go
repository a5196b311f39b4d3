package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
)

// fetchToken asks the server for a place in a match. In a real game your backend
// makes this request once it knows who the player is, and hands the client the token.
func fetchToken(ctx context.Context, server, name string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	body, err := json.Marshal(map[string]string{"player": name})
	if err != nil {
		return nil, err
	}
	url := strings.TrimSuffix(server, "/") + "/v1/join-or-create"
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return nil, fmt.Errorf("%w; give --server a URL such as http://127.0.0.1:8080", err)
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, fmt.Errorf(`%w; start the server with "go run ./cmd/server", or give --server its URL`, err)
	}
	defer func() { _ = response.Body.Close() }()
	if body, err = io.ReadAll(response.Body); err != nil {
		return nil, err
	}
	var answer struct{ Token []byte }
	if err := json.Unmarshal(body, &answer); err != nil || len(answer.Token) == 0 {
		return nil, fmt.Errorf("%s gave no token: %s: %.300s", url, response.Status, bytes.TrimSpace(body))
	}
	return answer.Token, nil
}
