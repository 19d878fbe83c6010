package schemes_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/weir-cep/weir/internal/cli"
	ct "github.com/weir-cep/weir/internal/connect/connecttest"
	"github.com/weir-cep/weir/internal/testenv/brokers"
)

const asWeir = "WEIR_TEST_AS_MAIN"

func TestMain(m *testing.M) {
	if os.Getenv(asWeir) != "" {
		os.Exit(cli.Main(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
	}
	m.Run()
}

// A weir is a real server process that echoes each event into a file.
type weir struct {
	*testing.T
	dir, input string
	cmd        *exec.Cmd
}

func (w *weir) start() {
	self, err := os.Executable()
	ct.Must(w, err)
	// A repeated event has its twin's time, and the lateness lets it in to be seen.
	w.cmd = exec.CommandContext(w.Context(), self, "serve", "rules.weir", "--listen", "127.0.0.1:0", "--idle", "off", "--lateness", "1h",
		"--in", w.input, "--out", "file:out.jsonl")
	log, err := os.Create(filepath.Join(w.dir, "log"))
	ct.Must(w, err)
	defer log.Close()
	w.cmd.Dir, w.cmd.Env, w.cmd.Stderr = w.dir, append(os.Environ(), asWeir+"=1"), log
	ct.Must(w, w.cmd.Start())
	w.await("log", "an input is connected")
}

func (w *weir) kill() {
	_ = w.cmd.Process.Kill()
	_ = w.cmd.Wait()
}

func (w *weir) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(w.dir, name))
	return string(data)
}

func (w *weir) await(name, text string) {
	ct.Eventually(w, func() string {
		if strings.Contains(w.read(name), text) {
			return ""
		}
		return fmt.Sprintf("%s never had %s; the log:\n%s", name, text, w.read("log"))
	})
}

// events are a minute apart, so that detections are being written while later events come.
func events(from, to int) (lines []string) {
	for n := from; n < to; n++ {
		lines = append(lines, fmt.Sprintf(`{"type":"E","time":%d,"n":%d}`, 1_000_000_000+60*n, n))
	}
	return lines
}

// killUnderLoad kills a server while events are on their way, and sends more while it is down.
func killUnderLoad(t *testing.T, input string, publish func(lines ...string)) {
	const rounds, each = 5, 200
	w := &weir{T: t, dir: t.TempDir(), input: input + "?type=E"}
	ct.Must(t, os.WriteFile(filepath.Join(w.dir, "rules.weir"), []byte("event E { n: int }\ndetect Seen { on e: E emit e.n }\n"), 0o600))
	for round := range rounds {
		w.start()
		from := 2 * round * each
		sent := make(chan struct{})
		go func() {
			defer close(sent)
			publish(events(from, from+each)...)
		}()
		w.await("out.jsonl", fmt.Sprintf(`"n":%d,`, from+round))
		w.kill()
		<-sent
		publish(events(from+each, from+2*each)...)
	}
	w.start()
	defer w.kill()
	const total = 2 * rounds * each
	publish(events(total+100, total+101)...) // moves time past all the others
	w.await("out.jsonl", fmt.Sprintf(`"n":%d,`, total-1))
	var want []string
	for n := range total {
		want = append(want, fmt.Sprintf(`"n":%d`, n))
	}
	if got := regexp.MustCompile(`"n":\d+`).FindAllString(w.read("out.jsonl"), -1); !slices.Equal(got, want) {
		t.Errorf("%d detections of %d events: %v", len(got), total, got)
	}
	if log := w.read("log"); strings.Contains(log, "messages were") {
		t.Errorf("a repeat that is late, or a loss, shows in the log:\n%s", log)
	}
}

func TestEachEventCountsOnceThoughTheServerIsKilled(t *testing.T) {
	t.Run("file", func(t *testing.T) {
		t.Parallel()
		path, rotations := filepath.Join(t.TempDir(), "in.log"), 0
		ct.Must(t, os.WriteFile(path, nil, 0o600))
		killUnderLoad(t, "file:"+path, func(lines ...string) {
			f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
			ct.Must(t, err)
			defer f.Close()
			for _, line := range lines {
				fmt.Fprintln(f, line)
			}
			if rotations++; rotations%4 == 2 { // while the server is down
				ct.Must(t, os.Rename(path, fmt.Sprint(path, ".", rotations)))
				ct.Must(t, os.WriteFile(path, nil, 0o600))
			}
		})
	})
	t.Run("mqtt", func(t *testing.T) {
		t.Parallel()
		broker := brokers.NewMosquitto(t)
		killUnderLoad(t, "mqtt://"+broker.Host+"/e/#", func(lines ...string) { broker.Publish("e/1", lines...) })
	})
	t.Run("nats", func(t *testing.T) {
		t.Parallel()
		broker := brokers.NewNATS(t, server.Options{})
		broker.AddStream("E", "e")
		killUnderLoad(t, "nats://"+broker.Host+"/e", func(lines ...string) { broker.Publish("e", lines...) })
	})
	t.Run("kafka", func(t *testing.T) {
		t.Parallel()
		broker := brokers.NewKafka(t)
		ct.Must(t, broker.Cluster.CreateTopic("e", 1, nil))
		killUnderLoad(t, "kafka://"+broker.Host+"/e", func(lines ...string) {
			for part := range slices.Chunk(lines, 50) {
				broker.Publish("e", 0, part...)
			}
		})
	})
}
