package server

import (
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

// Tokens are the secrets that requests bear. With none, all is open to this
// machine. With any, an operation needs its own token or Admin.
type Tokens struct {
	Send, Read, Admin string
}

// A right is what an operation needs.
type right string

const (
	nothing  right = ""
	sending  right = "send"
	reading  right = "read"
	changing right = "admin"
)

func (t Tokens) any() bool { return t != Tokens{} }

// resolve returns where to listen, if these tokens allow it.
func (t Tokens) resolve(address string) (*net.TCPAddr, error) {
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("cannot listen on %s: write HOST:PORT, such as 127.0.0.1:7447 (%w)", address, err)
	}
	if !resolved.IP.IsLoopback() && !t.any() {
		return nil, fmt.Errorf("other machines could reach %s, so it needs a token: set WEIR_ADMIN_TOKEN, WEIR_SEND_TOKEN or WEIR_READ_TOKEN", address)
	}
	return resolved, nil
}

// admit returns why a request is refused, or nil.
func (t Tokens) admit(r *http.Request, needs right) error {
	// A page can make its own name resolve to this machine, and so be of the same
	// origin. It cannot know a token, so the name matters only without one.
	if !t.any() && !isLoopback(r.Host) {
		return refusal(http.StatusForbidden, "without a token, the server answers only to localhost and loopback addresses")
	}
	if needs == nothing {
		return nil
	}
	if isForeign(r) {
		return refusal(http.StatusForbidden, "requests from other web pages are refused")
	}
	if !t.any() {
		return nil
	}
	scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	is := func(token string) bool {
		a, b := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(token))
		return strings.EqualFold(scheme, "Bearer") && token != "" && subtle.ConstantTimeCompare(a[:], b[:]) == 1
	}
	switch sends, reads := is(t.Send), is(t.Read); {
	case is(t.Admin), sends && needs == sending, reads && needs == reading:
		return nil
	case sends, reads:
		return refusal(http.StatusForbidden, "this needs the %s token", needs)
	}
	return refusal(http.StatusUnauthorized, "this needs the %s token, as Authorization: Bearer TOKEN", needs)
}

func isLoopback(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	address, err := netip.ParseAddr(name)
	return strings.EqualFold(name, "localhost") || err == nil && address.IsLoopback()
}

// isForeign reports whether a browser sent the request for a page of another origin.
// Unlike http.CrossOriginProtection, it also covers GET.
func isForeign(r *http.Request) bool {
	if site := r.Header.Get("Sec-Fetch-Site"); site != "" {
		return site != "same-origin" && site != "none"
	}
	origin := r.Header.Get("Origin")
	parsed, err := url.Parse(origin)
	return origin != "" && (err != nil || parsed.Host != r.Host)
}
