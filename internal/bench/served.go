package bench

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// A served is a `weir serve` on a new data folder.
type served struct {
	ctx     context.Context
	url     string
	batches int
}

// withServer runs use against a server, which it then kills.
func (l *Lab) withServer(ctx context.Context, rules []byte, flags []string, use func(*served) error) (usage, error) {
	dir, err := os.MkdirTemp(l.scratch, "serve")
	if err != nil {
		return usage{}, err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "rules.weir")
	cmd := exec.CommandContext(ctx, l.Weir, append([]string{"serve", path, "--listen=127.0.0.1:0", "--data", filepath.Join(dir, "data")}, flags...)...)
	pipe, err := cmd.StderrPipe()
	began := time.Now()
	if err := errors.Join(err, os.WriteFile(path, rules, 0o644)); err != nil {
		return usage{}, err
	}
	if err := cmd.Start(); err != nil {
		return usage{}, err
	}
	log := bufio.NewReader(pipe)
	url, err := listeningAt(log)
	if err == nil {
		go func() { _, _ = io.Copy(io.Discard, log) }() // it ends with the process
		err = use(&served{ctx: ctx, url: url})
	}
	_, _ = cmd.Process.Kill(), cmd.Wait() // which reports the kill
	return usageOf(cmd.ProcessState, began), err
}

func listeningAt(log *bufio.Reader) (string, error) {
	var told string
	for {
		line, err := log.ReadString('\n')
		var entry struct{ Msg, URL string }
		if json.Unmarshal([]byte(line), &entry) == nil && entry.Msg == "listening" {
			return entry.URL, nil
		}
		if told += line; err != nil {
			return "", fmt.Errorf("the server did not listen:\n%s", told)
		}
	}
}

// call lends the body of a good answer to read.
func (s *served) call(method, path string, body []byte, read func(io.Reader) error) error {
	request, err := http.NewRequestWithContext(s.ctx, method, s.url+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	if method == http.MethodPost {
		s.batches++
		request.Header.Set("Idempotency-Key", fmt.Sprint(s.batches))
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		text, _ := io.ReadAll(response.Body)
		return fmt.Errorf("%s: %s: %s", path, response.Status, text)
	}
	return read(response.Body)
}

// post sends lines, all of which must be accepted.
func (s *served) post(lines []byte) error {
	return s.call(http.MethodPost, "/v1/events", lines, func(body io.Reader) error {
		text, err := io.ReadAll(body)
		if err == nil && !bytes.Contains(text, []byte(`"rejected":0,"late":0`)) {
			err = fmt.Errorf("not all events were accepted: %s", text)
		}
		return err
	})
}

// metric returns the value of a metric that has no labels.
func (s *served) metric(name string) (value float64, err error) {
	err = s.call(http.MethodGet, "/metrics", nil, func(body io.Reader) error {
		text, err := io.ReadAll(body)
		if _, rest, found := strings.Cut(string(text), "\n"+name+" "); found {
			_, err = fmt.Sscan(rest, &value)
			return err
		}
		return errors.Join(err, fmt.Errorf("the server has no metric %s", name))
	})
	return value, err
}
