package listen

import (
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	ct "github.com/weir-cep/weir/internal/connect/connecttest"
)

func start(t *testing.T, url string) (sink *ct.Sink, address string, stop func()) {
	sink = ct.NewSink(t)
	stop = sink.Start(ct.Open(t, Input, url))
	return sink, sink.Expect().Status.Listening, stop
}

func dial(t *testing.T, network, address string) net.Conn {
	conn, err := net.Dial(network, address)
	ct.Must(t, err)
	t.Cleanup(func() { conn.Close() })
	return conn
}

func send(t *testing.T, conn net.Conn, text string) {
	_, err := io.WriteString(conn, text)
	ct.Must(t, err)
}

func TestEachConnectionHasItsOwnLinesAndHeader(t *testing.T) {
	sink, address, _ := start(t, "tcp://:0")
	if !strings.HasPrefix(address, "127.0.0.1:") {
		t.Fatalf("listens on %s", address)
	}
	a, b := dial(t, "tcp", address), dial(t, "tcp", address)
	send(t, a, "x,y\n1,")
	sink.Expect("x,y")
	send(t, b, "{}\n")
	sink.Expect("x,y", "{}")
	send(t, a, "2")
	a.Close()
	if got := sink.Expect("x,y", "{}", "1,2").Headers; !slices.Equal(got, []string{"x,y", "", "x,y"}) {
		t.Errorf("headers %q", got)
	}
}

func TestFramingFollowsTheSchemeAndFormat(t *testing.T) {
	for _, c := range []struct {
		url, network string
		writes, want []string
	}{
		{"syslog+tcp://:0", "tcp", []string{"6 <1>a\nb<2>c\n"}, []string{"<1>a\nb", "<2>c"}},
		{"syslog+udp://:0", "udp", []string{"<1>a\nb\n", "<2>c\x00"}, []string{"<1>a\nb", "<2>c"}},
		{"tcp://:0?format=protobuf", "tcp", []string{"\x02\n", "a\x01b"}, []string{"\na", "b"}},
	} {
		sink, address, _ := start(t, c.url)
		conn := dial(t, c.network, address)
		for _, text := range c.writes {
			send(t, conn, text)
		}
		sink.Expect(c.want...)
	}
}

func TestASlowServerPausesTheSenderAndLosesNothing(t *testing.T) {
	sink, address, _ := start(t, "tcp://:0")
	sink.Inject(ct.Stall)
	conn, line, sent := dial(t, "tcp", address), strings.Repeat("x", 9999)+"\n", 0
	for {
		ct.Must(t, conn.SetWriteDeadline(time.Now().Add(300*time.Millisecond)))
		n, err := io.WriteString(conn, line)
		if sent += n; os.IsTimeout(err) {
			break
		}
		if ct.Must(t, err); sent > 100<<20 {
			t.Fatal("the input reads on while nothing is stored")
		}
	}
	sink.Await("lagging", func(s ct.State) bool { return s.Lag() > 0 })
	conn.Close()
	sink.Inject(ct.None)
	sink.Await("complete", func(s ct.State) bool { return len(s.Messages) == (sent+len(line)-1)/len(line) && s.Lag() == 0 })
}

func TestEveryDatagramIsStoredOrCounted(t *testing.T) {
	sink, address, _ := start(t, "syslog+udp://:0")
	sink.Inject(ct.Stall)
	conn, sent := dial(t, "udp", address), 0
	for ; sent < 1000; sent++ {
		send(t, conn, strings.Repeat("x", 30_000))
	}
	sink.Inject(ct.None)
	ct.Eventually(t, func() string {
		s := sink.Await("read", func(ct.State) bool { return true })
		if len(s.Messages)+s.Dropped == sent && s.Dropped > 0 {
			return ""
		}
		send(t, conn, "brings the kernel's count")
		sent++
		return fmt.Sprintf("of %d, %d were stored and %d dropped", sent-1, len(s.Messages), s.Dropped)
	})
}

func TestAStopStoresWhatWasReadAndFreesThePort(t *testing.T) {
	sink, address, stop := start(t, "tcp://:0")
	sink.Inject(ct.Stall)
	send(t, dial(t, "tcp", address), "a\n")
	sink.Await("delivering", func(s ct.State) bool { return s.Entered > 0 })
	time.AfterFunc(50*time.Millisecond, func() { sink.Inject(ct.None) })
	stop()
	sink.Start(ct.Open(t, Input, "tcp://"+address))
	sink.Expect("a")
	send(t, dial(t, "tcp", address), "b\n")
	sink.Expect("a", "b")
}

func TestAnHTTPRequestIsNotTakenForEvents(t *testing.T) {
	sink, address, _ := start(t, "tcp://:0")
	if response, err := http.Post("http://"+address, "text/plain", strings.NewReader("\n{}\n")); err == nil {
		response.Body.Close()
		t.Error("the request was answered")
	}
	sink.ExpectCause("speaks HTTP")
	sink.Expect()
}

func TestAnAuthorityKeepsOutClientsWithoutACertificate(t *testing.T) {
	c := ct.NewCertificate(t)
	sink, address, _ := start(t, fmt.Sprintf("syslog+tls://:0?cert=%s&key=%s&ca=%[1]s", c.Cert, c.Key))
	for _, config := range []*tls.Config{{RootCAs: c.Config.RootCAs}, c.Config} {
		config.ServerName = "127.0.0.1"
		_, _ = fmt.Fprintf(tls.Client(dial(t, "tcp", address), config), "<1>%d\n", len(config.Certificates))
	}
	sink.ExpectCause("certificate")
	sink.Expect("<1>1")
}
