//go:build unix

package cluster_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

func TestChangesTakeThePlaceThatTheyTakeOnOneMachine(t *testing.T) {
	t.Parallel()
	brokers, flags := startBrokers(t, 1), []string{"--idle=off", "--lateness=1s"}
	alone := serve(t, nil, shop, "--idle=off", "--lateness=1s", "--data", t.TempDir())
	workers := []*worker{serve(t, brokers, shop, append(flags, "--partitions=5")...), serve(t, brokers, shop, flags...)}
	source, calls := &orders{Rand: rand.New(rand.NewPCG(*seed, 1))}, 0
	both := func(route, body string) {
		t.Helper()
		calls++
		if got, want := workers[calls%len(workers)].call(route, body), alone.call(route, body); got != want || !strings.HasPrefix(got, "200") {
			t.Fatalf("%s gives %s, and on one machine %s", route, got, want)
		}
	}
	rules := string(must(os.ReadFile(shop)))
	both("POST /v1/events", source.next(2000)+"{oops\n"+`{"type":"Shipped","ts":1600000000000,"id":1}`)
	both("POST /v1/graph", `{"delete": "ex:i1 a ex:Glass .", "insert": "ex:i3 a ex:Glass ."}`)
	both("POST /v1/events", source.next(2000))
	both("PUT /v1/rules", strings.Replace(rules, "detect Trouble", "detect Sent { on s: Shipped(id % 7 == 0)  emit s.id } #", 1))
	both("POST /v1/events", source.next(2000))

	// All stop, and one that has the old rules on disk goes on with the cluster's.
	for _, w := range workers {
		if err := w.end(syscall.SIGTERM); err != nil {
			t.Error(err)
		}
	}
	workers = []*worker{serve(t, brokers, shop, flags...)}
	w := workers[0]
	both("POST /v1/events", source.next(2000)+theEnd)
	w.await(t, "(has other rules than those on disk)")
	want := alone.call("GET /v1/detections", "")
	has(t, want, `"Trouble".*"Sent"`)
	sameLines(t, "detections", w.call(fmt.Sprint("GET /v1/detections?follow&limit=", strings.Count(want, "\n")), ""), want)

	has(t, w.call("PUT /v1/rules", rules+"define Mark { on o: Order  insert { ex:last ex:was $o.item } }"), "^501 .*state of Huge would have to move")
	has(t, w.call("POST /v1/graph?time=2020-01-01T00:00:00Z", "ex:a ex:b ex:c ."), "^409 .*the stream has reached")
	eventually(t, "the counts are told", func() bool {
		return strings.Contains(w.call("GET /v1/status", ""), `"time":"2023-12-31T23:59:59Z"`) && !strings.Contains(w.call("GET /v1/status", ""), `"Sent","events":0`)
	})
	url := "nats://" + brokers[0].address
	status, table, _ := weir(t, "cluster", "status", url)
	if has(t, table, `stamper +`+w.id+` +0 +2023-12-31T23:59:59Z.*merger.*unkeyed.*\n4 +`+w.id+`[^\n]* B\n$`); status != 0 {
		t.Errorf("status exits with %d", status)
	}
	_, _, messages := weir(t, "serve", shop, "--listen=127.0.0.1:0", "--cluster", url, "--partitions=6")
	has(t, messages, "has 5 partitions")
	_, _, messages = weir(t, "serve", shop, "--listen=127.0.0.1:0", "--cluster", url, "--in=file:"+shop)
	has(t, messages, "cannot follow a file")
}

func TestABrokerIsReadOnceAndTimeFollowsTheClock(t *testing.T) {
	t.Parallel()
	brokers := startBrokers(t, 1)
	conn := must(nats.Connect(brokers[0].address))
	defer conn.Close()
	js := must(jetstream.New(conn))
	must(js.CreateStream(t.Context(), jetstream.StreamConfig{Name: "orders", Subjects: []string{"orders"}}))
	rules := write(t, filepath.Join(t.TempDir(), "r.weir"), "event A { k: int }  detect Alone { on a: A  by k  without A for 100ms  emit k }")
	flags := []string{"--partitions=2", "--idle=1s", "--lateness=0s", "--in=nats://" + brokers[0].address + "/orders"}
	workers := []*worker{serve(t, brokers, rules, flags...), serve(t, brokers, rules, flags...)}
	want := "^200 "
	for k := range 2 {
		// The reader is the worker that stays connected, once both know of each other.
		reader := -1
		eventually(t, "one worker reads the broker", func() bool {
			_, table, _ := weir(t, "cluster", "status", "nats://"+brokers[0].address)
			reader = slices.IndexFunc(workers, func(w *worker) bool { return strings.Contains(table, "/orders runs on "+w.id) })
			return reader >= 0
		})
		at := time.Now().Add(time.Second).UnixMilli()
		must(js.Publish(t.Context(), "orders", fmt.Appendf(nil, `{"type":"A","ts":%d,"k":%d}`, at, k)))
		want += fmt.Sprintf(`[^\n]*"k":%d,"@seq":%d}\n`, k, k+1)
		has(t, workers[0].call(fmt.Sprint("GET /v1/detections?follow&limit=", k+1), ""), want+"$")
		if k == 0 {
			has(t, workers[1-reader].call("GET /v1/status", ""), `/orders","connected":false`)
			_ = workers[reader].end(syscall.SIGKILL)
			workers = slices.Delete(workers, reader, reader+1)
		}
	}
	has(t, workers[0].call("GET /v1/status", ""), `/orders","connected":true[^]]*"rejected":0,"late":0`)
}

func TestWrongCallsAreExplained(t *testing.T) {
	for want, args := range map[string][]string{
		"needs --cluster":             {"--partitions=4"},
		"must be from 1 to 1024":      {"--cluster=nats://127.0.0.1:1", "--partitions=0"},
		"--data is for a server on":   {"--cluster=nats://127.0.0.1:1", "--data=x"},
		"write it as nats://":         {"--cluster=nats://127.0.0.1:1/a.b"},
		"has no setting called speed": {"--cluster=nats://127.0.0.1:1?speed=1"},
	} {
		status, _, messages := weir(t, append([]string{"serve", shop, "--listen=127.0.0.1:0"}, args...)...)
		if has(t, messages, want); status == 0 {
			t.Errorf("%v exits with 0", args)
		}
	}
}

func TestExplainShowsThePlacement(t *testing.T) {
	_, out, _ := weir(t, "explain", "--cluster", shop)
	has(t, out, `round 1\n.*gets Order by id; Shipped by id\n.*runs Overdue.*deals round 2.*Overdue by customer.*unkeyed partition.*runs Trouble, since it has no`)
}
