package server_test

import (
	"fmt"
	"strings"
	"testing"
)

const waitingRules = `prefix x: <http://x/>
event A { k: int }
event B { k: int }
detect Lonely { on a: A(k < 3)  by k  without B for 10s  know { x:door x:is x:open }  emit k }
detect Three { over w: A last 3 events  emit n: count(w) }
machine Watch by k { state idle { match B  goto armed }  state armed { after 1m  emit Rang(k)  goto idle } }
`

func waitingSite(t *testing.T) *site {
	s := newSite(t)
	write(t, s.config.Rules.Path, waitingRules)
	has(t, s.start().call("POST /v1/graph", "x:door x:is x:open .", "Content-Type: text/turtle"), "200")
	return s
}

// Each stop writes a checkpoint, so the evidence lies behind several.
func TestWhyReplaysFromBeforeTheEvidence(t *testing.T) {
	s := waitingSite(t)
	for _, body := range []string{a(1), `{"type":"B","time":1,"k":7}` + "\n" + a(2), a(5)} {
		has(t, s.call("POST /v1/events", body), "200")
		s.stop()
		s.start()
	}
	// Neither a change of the graph nor one of the rules changes what was the reason.
	has(t, s.call("POST /v1/graph", `{"delete":"x:door x:is x:open ."}`, "Content-Type: application/json"), "200")
	has(t, s.call("PUT /v1/rules", waitingRules+"detect Other { on B(k == 99)  emit n: 1 }"), "200")
	has(t, s.call("POST /v1/events", `{"type":"B","time":11.5,"k":8}`), "200")
	has(t, s.call("GET /v1/detections", ""), `200 {"type":"Three"*"@seq":1}*{"type":"Lonely"*"@seq":2}`)

	event := func(k, record, line int) string {
		return fmt.Sprintf(`{"type":"A","time":"1970-01-01T00:00:0%dZ","fields":{"k":%[1]d},"record":%d,"line":%d}`, k, record, line)
	}
	has(t, s.call("GET /v1/detections/1/why", ""), `200 {"rule":"Three","source":*"count":3,"events":[`+
		strings.Join([]string{event(1, 3, 1), event(2, 4, 2), event(5, 5, 1)}, ",")+"]}]}")
	has(t, s.call("GET /v1/detections/2/why", ""), `200 {"rule":"Lonely","source":*`+event(1, 3, 1)+
		`*"from":"1970-01-01T00:00:01Z","to":"1970-01-01T00:00:11Z","count":0}*"facts":[{"s":"x:door","p":"x:is","o":"x:open"}]`)
	has(t, s.call("GET /v1/detections/3/why", ""), "404 *no detection 3")
	has(t, s.call("GET /v1/detections/0/why", ""), "400 *@seq")
}

func TestPendingListsAbsencesAndTimersSoonestFirst(t *testing.T) {
	s := waitingSite(t)
	has(t, s.call("GET /v1/pending", ""), `200 {"total":0,"pending":[]}`)
	has(t, s.call("POST /v1/events", a(1)+a(2)+`{"type":"B","time":3,"k":1}`), "200")
	absence := `{"rule":"Lonely","kind":"absence","since":"1970-01-01T00:00:02Z","deadline":"1970-01-01T00:00:12Z","key":{"k":2},` +
		`"awaits":["without B for 10s"],"operands":[{"name":"a","count":1,"events":[{"type":"A","time":"1970-01-01T00:00:02Z","fields":{"k":2}}]}]}`
	timer := `{"rule":"Watch","kind":"timer","since":"1970-01-01T00:00:03Z","deadline":"1970-01-01T00:01:03Z","key":{"k":1},"state":"armed","awaits":["after 1m"]}`
	has(t, s.call("GET /v1/pending", ""), `200 {"total":2,"pending":[`+absence+","+timer+"]}")
	has(t, s.call("GET /v1/pending?limit=1", ""), `200 {"total":2,"pending":[`+absence+"]}")
	has(t, s.call("GET /v1/pending?rule=Watch", ""), `200 {"total":1,"pending":[`+timer+"]}")
	has(t, s.call("GET /v1/pending?rule=Wach", ""), "404 *did you mean Watch?")
	has(t, s.call("GET /v1/pending?limit=-1", ""), "400 *limit")
}

func TestWhyIsWholeAcrossAChangeOfOtherRules(t *testing.T) {
	s := waitingSite(t)
	has(t, s.call("POST /v1/events", `{"type":"B","time":0.5,"k":7}`+"\n"+a(1)+a(4)), "200")
	const added = "detect Pair { over w: A last 2 events  emit n: count(w) }\n"
	has(t, s.call("PUT /v1/rules", strings.Replace(waitingRules, "detect", added+"detect", 1)), "200")
	has(t, s.call("POST /v1/events", a(5)+`{"type":"B","time":70,"k":8}`), "200")
	var all string
	for seq := 1; seq <= 4; seq++ {
		all += s.call(fmt.Sprintf("GET /v1/detections/%d/why", seq), "")
	}
	has(t, all, `*{"rule":"Three","source":*"count":3,"events":[*{"k":1},"record":3*{"k":4},"record":3*{"k":5},"record":`)
	has(t, all, `*{"rule":"Lonely","source":*"facts":[{"s":"x:door"`)
	has(t, all, `*{"rule":"Watch","source":*"since":"1970-01-01T00:00:00.5Z"*{"k":7},"record":3`)
	has(t, all, `*{"rule":"Pair","partial":true,`) // it got its first event by a warm-up
}

func TestWhySaysWhatRetentionHasRemoved(t *testing.T) {
	s := waitingSite(t)
	for _, body := range []string{a(3) + a(4) + a(5), a(6)} {
		has(t, s.call("POST /v1/events", body), "200")
		s.stop()
		s.start()
	}
	s.stop()
	s.storage.Retention.Size = 1 // only the newest stretch is kept
	s.start()
	eventually(t, func() string { return s.call("GET /v1/detections/1/why", "") }, "410 *retention")
	s.stop()
	s.storage.Retention.Size = 1 << 30
	has(t, s.start().call("POST /v1/events", a(7)), "200")
	has(t, s.call("GET /v1/detections/3/why", ""), `200 {"rule":"Three","partial":true,*"count":3,"events":[{"type":"A","time":"1970-01-01T00:00:07Z"`)
}
