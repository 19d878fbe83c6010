package stream

// A ranked is an item whose place is decided by a time, and then by a tie-break.
type ranked[T any] struct {
	time int64
	tie  uint64
	item T
}

func (r *ranked[T]) before(s *ranked[T]) bool {
	return r.time < s.time || r.time == s.time && r.tie < s.tie
}

// A heap keeps its earliest item at index 0. Unlike container/heap, it does
// not allocate for each item.
type heap[T any] []ranked[T]

func (h *heap[T]) push(r ranked[T]) {
	*h = append(*h, r)
	s := *h
	for i := len(s) - 1; i > 0 && s[i].before(&s[(i-1)/2]); i = (i - 1) / 2 {
		s[i], s[(i-1)/2] = s[(i-1)/2], s[i]
	}
}

// pop removes the earliest item.
func (h *heap[T]) pop() {
	s := *h
	last := len(s) - 1
	s[0], s[last] = s[last], ranked[T]{}
	*h = s[:last]
	h.sink()
}

// sink restores the order after the first item has become later.
func (h *heap[T]) sink() {
	s := *h
	for i := 0; ; {
		child := 2*i + 1
		if child+1 < len(s) && s[child+1].before(&s[child]) {
			child++
		}
		if child >= len(s) || !s[child].before(&s[i]) {
			return
		}
		s[i], s[child] = s[child], s[i]
		i = child
	}
}
