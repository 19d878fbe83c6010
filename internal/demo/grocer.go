package demo

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"
)

// A grocer makes up events, a second at a time: a steady background, and every so
// often a story that a rule detects or, just as important, nearly detects.
type grocer struct {
	random  *rand.Rand
	now     time.Time // the second to make up next
	seconds int
	orders  int
	planned []message
	rooms   [6]room
}

type message struct {
	time time.Time
	text []byte
}

type room struct {
	temp    float64
	darkFor int // seconds without power
}

var (
	depots      = []string{"north", "south", "harbour"}
	keyAccounts = []string{"city-clinic", "harbour-hotel", "park-hotel"}
	countries   = []string{"NL", "BE", "DE", "FR"}
)

func newGrocer(from time.Time) *grocer {
	g := &grocer{random: rand.New(rand.NewPCG(1, 2)), now: from.Truncate(time.Second)}
	for i := range g.rooms {
		g.rooms[i].temp = coldTemp
	}
	return g
}

// until returns, in order, the messages up to a time that it has not returned yet.
func (g *grocer) until(t time.Time) (texts [][]byte) {
	for ; !g.now.After(t); g.now = g.now.Add(time.Second) {
		g.second()
	}
	slices.SortStableFunc(g.planned, func(a, b message) int { return a.time.Compare(b.time) })
	for ; len(g.planned) > 0 && !g.planned[0].time.After(t); g.planned = g.planned[1:] {
		texts = append(texts, g.planned[0].text)
	}
	return texts
}

// plan adds a message at some moment of the second that is so many from now.
func (g *grocer) plan(in int, name, fields string, values ...any) {
	t := g.now.Add(time.Duration(in*1000+g.random.IntN(1000)) * time.Millisecond)
	text := fmt.Appendf(nil, `{"type":%q,"time":%q,%s}`, name, t.UTC().Format(time.RFC3339Nano), fmt.Sprintf(fields, values...))
	g.planned = append(g.planned, message{t, text})
}

func (g *grocer) pick(from []string) string { return from[g.random.IntN(len(from))] }

func (g *grocer) shopper() string { return fmt.Sprint("user-", 100+g.random.IntN(900)) }

func (g *grocer) second() {
	g.seconds++
	for range 2 + g.random.IntN(5) {
		g.login(0, g.shopper(), g.random.IntN(10) > 0)
	}
	for range g.random.IntN(4) {
		g.order(0, g.shopper(), g.pick(depots), 15, 10)
	}
	if g.seconds%3 == 0 {
		g.order(0, g.pick(keyAccounts), g.pick(depots), 120, 32)
	}
	if g.seconds%13 == 0 {
		g.guess()
	}
	if g.seconds%17 == 0 {
		g.trip(g.seconds / 17 % 3)
	}
	if g.seconds%29 == 0 {
		depot := g.pick(depots)
		for i := range 20 {
			g.order(i/4, g.shopper(), depot, 15, 15)
		}
	}
	g.readRooms()
}

func (g *grocer) login(in int, user string, ok bool) {
	g.plan(in, "Login", `"user":%q,"ok":%t,"country":%q`, user, ok, g.pick(countries))
}

// order plans one of at least a total, and ships it within about so many seconds.
func (g *grocer) order(in int, user, depot string, least float64, shipping int) {
	g.orders++
	id := fmt.Sprint("A", 10000+g.orders)
	g.plan(in, "Order", `"id":%q,"user":%q,"total":%.2f,"depot":%q`, id, user, least+150*g.random.Float64(), depot)
	g.plan(in+2+g.random.IntN(shipping), "Shipped", `"id":%q`, id)
}

// guess plans wrong passwords, which mostly end in the right one.
func (g *grocer) guess() {
	user := g.shopper()
	for in := range 4 {
		g.login(in, user, false)
	}
	if g.random.IntN(4) > 0 {
		g.login(6, user, true)
		g.order(9+g.random.IntN(4), user, g.pick(depots), 400, 10)
	}
}

// trip cuts the power of a breaker's two rooms.
func (g *grocer) trip(breaker int) {
	length := 7 + g.random.IntN(20)
	g.plan(0, "Trip", `"breaker":"B%d"`, breaker+1)
	g.plan(length, "Reset", `"breaker":"B%d"`, breaker+1)
	g.rooms[2*breaker].darkFor, g.rooms[2*breaker+1].darkFor = length, length
}

const coldTemp, warmTemp = 2.0, 12.0

func (g *grocer) readRooms() {
	for i := range g.rooms {
		r := &g.rooms[i]
		if r.darkFor > 0 {
			r.darkFor, r.temp = r.darkFor-1, r.temp+(warmTemp-r.temp)*0.08
		} else {
			r.temp += (coldTemp - r.temp) * 0.3
		}
		g.plan(0, "Reading", `"room":"R%d","temp":%.1f`, i+1, r.temp+0.6*g.random.Float64()-0.3)
	}
}
