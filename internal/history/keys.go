package history

import (
	"errors"
	"hash/crc32"
	"time"
)

// An idempotency key is remembered for a day, unless so many newer ones have come.
const (
	keyLife = 24 * time.Hour
	maxKeys = 100_000
)

// ErrKeyReused is for an idempotency key that came with other messages before.
var ErrKeyReused = errors.New("this Idempotency-Key was used for other events: give each batch its own")

// A UsedKey is an idempotency key with the answer that it got.
type UsedKey struct {
	Key     string
	Time    int64
	Sum     uint32 // of the data
	Receipt Receipt
}

type keys struct {
	order []*UsedKey
	named map[string]*UsedKey
}

func (k *keys) add(key *UsedKey) {
	for len(k.order) >= maxKeys || len(k.order) > 0 && k.order[0].Time < key.Time-int64(keyLife) {
		delete(k.named, k.order[0].Key)
		k.order[0], k.order = nil, k.order[1:]
	}
	if k.named == nil {
		k.named = map[string]*UsedKey{}
	}
	k.order, k.named[key.Key] = append(k.order, key), key
}

// Repeat returns the receipt of an earlier batch with the same key, if there was one.
func (m *Machine) Repeat(batch *Messages) (receipt Receipt, found bool, err error) {
	used := m.keys.named[batch.Key]
	if used == nil {
		return receipt, false, nil
	}
	if used.Sum != crc32.ChecksumIEEE(batch.Data) {
		return receipt, true, ErrKeyReused
	}
	return used.Receipt, true, nil
}

func (m *Machine) remember(r *Record, receipt Receipt) {
	if batch := r.Messages; batch.Key != "" {
		receipt.Problems, receipt.Repeated = nil, true
		m.keys.add(&UsedKey{Key: batch.Key, Time: r.Time, Sum: crc32.ChecksumIEEE(batch.Data), Receipt: receipt})
	}
}
