package file

import (
	"strings"
	"testing"

	ct "github.com/weir-cep/weir/internal/connect/connecttest"
)

func TestACrashAtAnyByteLeavesEachDetectionOnce(t *testing.T) {
	f := newFolder(t)
	batch, bodies := ct.Detections(1, 4)
	want := strings.Join(bodies, "\n") + "\n"
	for _, cut := range []int{0, 1, len(bodies[0]), len(bodies[0]) + 1, len(bodies[0]) + 9, len(want) - 1, len(want)} {
		f.write("out", "earlier\n"+want[:cut])
		out := ct.Open(t, Output, "file:"+f.path("out"))
		ct.Must(t, out.Send(t.Context(), batch[:1]))
		ct.Must(t, out.Send(t.Context(), batch[1:]))
		ct.Must(t, out.Close())
		if got := f.read("out"); got != "earlier\n"+want {
			t.Errorf("after %d bytes:\n%s", cut, got)
		}
		f.do("rm out")
	}
}

func TestTheOutputFollowsARotationAndKeepsWhatIsNotItsOwn(t *testing.T) {
	f := newFolder(t)
	batch, bodies := ct.Detections(1, 3)
	out := ct.Open(t, Output, "file:"+f.path("out"))
	defer out.Close()
	ct.Must(t, out.Send(t.Context(), batch[:1]))
	f.do("mv out out.1; out+note")
	ct.Must(t, out.Send(t.Context(), batch[1:]))
	if old, live := f.read("out.1"), f.read("out"); old != bodies[0]+"\n" || live != "note\n"+bodies[1]+"\n" {
		t.Errorf("%q and %q", old, live)
	}
}
