package webhook

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	ct "github.com/weir-cep/weir/internal/connect/connecttest"
)

// A receiver answers with its statuses in turn, and then with 200.
type receiver struct {
	mu       sync.Mutex
	statuses []int
	requests []string
}

func (r *receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, _ := io.ReadAll(request.Body)
	r.mu.Lock()
	defer r.mu.Unlock()
	h := request.Header
	r.requests = append(r.requests, strings.Join(strings.Fields(request.RequestURI+" "+h.Get("Authorization")+" "+h.Get("Idempotency-Key")+" "+string(body)), " "))
	if len(r.statuses) > 0 {
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(r.statuses[0])
		r.statuses = r.statuses[1:]
	}
}

func (r *receiver) expect(t *testing.T, want ...string) {
	t.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Equal(r.requests, want) {
		t.Errorf("got  %q\nwant %q", r.requests, want)
	}
}

func TestARetryGoesOnWhereItFailedWithTheSameID(t *testing.T) {
	r := &receiver{statuses: []int{204, 429, 302}}
	server := httptest.NewServer(r)
	defer server.Close()
	out := ct.Open(t, Output, server.URL+"/in")
	defer out.Close()
	batch, bodies := ct.Detections(1, 3)
	for _, want := range []string{"429", "302"} {
		if err := out.Send(t.Context(), batch); err == nil || !strings.Contains(err.Error(), want) {
			t.Fatalf("got %v, want %s", err, want)
		}
	}
	ct.Must(t, out.Send(t.Context(), batch))
	second := "/in x-2 " + bodies[1]
	r.expect(t, "/in x-1 "+bodies[0], second, second, second)
}

func TestSecretsReachARestartedReceiverAndNoError(t *testing.T) {
	c, r := ct.NewCertificate(t), &receiver{}
	start := func(address string) *httptest.Server {
		l, err := net.Listen("tcp", address)
		ct.Must(t, err)
		server := &httptest.Server{Listener: l, TLS: c.Config, Config: &http.Server{Handler: r}}
		server.StartTLS()
		return server
	}
	server := start("127.0.0.1:0")
	t.Setenv("HOOK", server.URL+"/secret?k=secret")
	t.Setenv("TOKEN", "secret")
	out := ct.Open(t, Output, "webhook:chat?url-env=HOOK&token-env=TOKEN&batch=2&ca="+c.Cert)
	defer out.Close()
	batch, bodies := ct.Detections(1, 4)
	ct.Must(t, out.Send(t.Context(), batch[:2]))
	server.Close()
	if err := out.Send(t.Context(), batch[2:]); err == nil || strings.Contains(err.Error(), "secret") {
		t.Errorf("got %v", err)
	}
	defer start(server.Listener.Addr().String()).Close()
	ct.Must(t, out.Send(t.Context(), batch[2:]))
	const to = "/secret?k=secret Bearer secret "
	r.expect(t, to+"x-1..x-2 "+bodies[0]+" "+bodies[1], to+"x-3..x-3 "+bodies[2])
}
