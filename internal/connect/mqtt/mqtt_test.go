//go:build unix

package mqtt

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	ct "github.com/weir-cep/weir/internal/connect/connecttest"
	"github.com/weir-cep/weir/internal/testenv"
	"github.com/weir-cep/weir/internal/testenv/brokers"
)

func subscribe(t *testing.T, url string) (sink *ct.Sink, stop func()) {
	sink = ct.NewSink(t)
	stop = sink.Start(ct.Open(t, Input, url))
	sink.Expect()
	return sink, stop
}

func TestEachMessageCountsOnceAcrossCrashesAndRestarts(t *testing.T) {
	t.Parallel()
	broker := brokers.NewMosquitto(t)
	url := "mqtt://" + broker.Host + "/plant/+/#?name=plant"
	sink, stop := subscribe(t, url)
	for i, fault := range []ct.Fault{ct.CrashBeforeStoring, ct.CrashAfterStoring} {
		sink.Inject(fault)
		broker.Publish("plant/a/t", ct.Numbers(100*i, 100*i+100)...)
		sink.Expect(ct.Numbers(0, 100*i+100)...)
	}
	broker.Stop()
	sink.ExpectOutage()
	stop()
	broker.Start()
	broker.Publish("plant/b/t", ct.Numbers(200, 3000)...)
	sink.Inject(ct.Stall)
	sink.Start(ct.Open(t, Input, url))
	sink.Await("lagging", func(s ct.State) bool { return s.Status.Connected && s.Lag() > 0 })
	sink.Inject(ct.CrashAfterStoring)
	if got := sink.Expect(ct.Numbers(0, 3000)...); got.Dropped > 0 {
		t.Errorf("dropped: %q", got.Causes)
	}
}

func TestEqualMessagesAreNotTakenForRepeats(t *testing.T) {
	t.Parallel()
	broker := brokers.NewMosquitto(t)
	sink, _ := subscribe(t, "mqtt://"+broker.Host+"/door")
	broker.Publish("door", "open")
	sink.Expect("open")
	sink.Inject(ct.CrashBeforeStoring)
	broker.Publish("door", "open", "open")
	sink.Expect("open", "open", "open")
}

func TestAFrozenOrForgetfulBrokerIsReported(t *testing.T) {
	t.Parallel()
	broker := brokers.NewMosquitto(t, "persistence false")
	sink, _ := subscribe(t, "mqtt://"+broker.Host+"/a")
	func() {
		ct.Must(t, broker.Process.Signal(syscall.SIGSTOP))
		defer func() { ct.Must(t, broker.Process.Signal(syscall.SIGCONT)) }()
		sink.ExpectOutage()
	}()
	sink.Expect()
	broker.Stop()
	broker.Start()
	sink.ExpectCause("forgotten the session")
}

func TestDetectionsArriveInOrderAcrossARestart(t *testing.T) {
	t.Parallel()
	broker := brokers.NewMosquitto(t)
	sink, _ := subscribe(t, "mqtt://"+broker.Host+"/out/Alert")
	out := ct.Open(t, Output, "mqtt://"+broker.Host+"/out/{type}")
	defer out.Close()
	batch, bodies := ct.Detections(1, 200)
	ct.Must(t, out.Send(t.Context(), batch[:100]))
	sink.Expect(bodies[:100]...)
	broker.Stop()
	if out.Send(t.Context(), batch[100:]) == nil {
		t.Fatal("sent to a broker that is down")
	}
	broker.Start()
	ct.Must(t, out.Send(t.Context(), batch[100:]))
	sink.Expect(bodies...)
}

func TestTLSPasswordsAndRefusals(t *testing.T) {
	c, dir := ct.NewCertificate(t), t.TempDir()
	passwords, rules := filepath.Join(dir, "passwords"), filepath.Join(dir, "rules")
	ct.Must(t, exec.Command(testenv.Program(t, "mosquitto_passwd"), "-c", "-b", passwords, "u", "secret").Run()) //nolint:misspell // the broker has two t's
	ct.Must(t, os.WriteFile(rules, []byte("user u\ntopic allowed\n"), 0o600))
	broker := brokers.NewMosquitto(t, "certfile "+c.Cert, "keyfile "+c.Key, "password_file "+passwords, "acl_file "+rules)
	t.Setenv("RIGHT", "secret")
	t.Setenv("WRONG", "secret2")
	url := func(topic, variable string) string {
		return fmt.Sprintf("mqtts://u@%s/%s?ca=%s&password-env=%s", broker.Host, topic, c.Cert, variable)
	}
	sink, _ := subscribe(t, url("allowed", "RIGHT"))
	batch, bodies := ct.Detections(1, 2)
	for address, want := range map[string]string{
		url("allowed", "RIGHT"):         "<nil>",
		url("allowed", "WRONG"):         "refused the connection: Not authorized",
		url("forbidden", "RIGHT"):       "refused a detection",
		"mqtts://" + broker.Host + "/a": "certificate",
	} {
		out := ct.Open(t, Output, address)
		if got := fmt.Sprint(out.Send(t.Context(), batch)); !strings.Contains(got, want) || strings.Contains(got, "secret") {
			t.Errorf("%s: %s", address, got)
		}
		out.Close()
	}
	sink.Expect(bodies...)
}
