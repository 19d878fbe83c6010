package kafka

// A partition's cursor is its next offset, and is stored with the messages. The input
// joins no group: a rule needs all partitions, and a committed offset could
// disagree with the disk. Offsets are committed only for others to watch.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/errgroup"

	"github.com/weir-cep/weir/internal/connect"
	"github.com/weir-cep/weir/internal/connect/flow"
)

const (
	fetchBytes = 4 << 20
	// A pause throws away what was fetched ahead, so it is not for every batch.
	pauseAfter = 250 * time.Millisecond
)

type input struct {
	*cluster
	group string
	atEnd bool
}

// Input opens kafka and kafka+tls addresses.
func Input(a *connect.Address) (connect.Input, error) {
	c, err := clusterOf(a)
	if err != nil {
		return nil, err
	}
	if !topicName.MatchString(c.topic) {
		return nil, errTopicName
	}
	atEnd, err := a.StartsAtEnd()
	return &input{c, a.Take("group"), atEnd}, err
}

// A consumer is one run of an input.
type consumer struct {
	*input
	sink   connect.Sink
	gauge  *flow.Gauge
	client *kgo.Client
	admin  *kadm.Client

	mu         sync.Mutex
	partitions map[int32]*partition
}

func (in *input) Run(ctx context.Context, sink connect.Sink) error {
	client, err := in.dial(ctx,
		kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.FetchMaxBytes(fetchBytes), kgo.FetchMaxWait(time.Second),
		kgo.MetadataMinAge(time.Second),
		kgo.KeepControlRecords(),                    // or the marker that ends a transaction would count as lag for ever
		kgo.ConsumeResetOffset(kgo.NoResetOffset()), // the next run counts what is lost
	)
	if err != nil {
		return err
	}
	defer client.Close()
	c := &consumer{input: in, sink: sink, gauge: flow.NewGauge(sink), client: client, admin: kadm.NewClient(client), partitions: map[int32]*partition{}}
	group, reading := errgroup.WithContext(ctx)
	group.Go(func() error { return c.gauge.Watch(reading, c.probe) })
	group.Go(func() (err error) {
		for err == nil {
			err = c.poll(reading, group)
		}
		return err
	})
	err = group.Wait()
	if loss, ok := errors.AsType[*kgo.ErrDataLoss](err); ok {
		// A new leader lacks the last records that were read, and will use their offsets again.
		sink.Drop(1, loss.Error())
		return cmp.Or(c.store(ctx, loss.Partition, loss.ResetTo, nil), err)
	}
	return err
}

// poll stores the partitions of one fetch side by side, so that they can share a sync.
func (c *consumer) poll(ctx context.Context, group *errgroup.Group) error {
	fetches := c.client.PollFetches(ctx)
	if err := cmp.Or(ctx.Err(), fetches.Err()); err != nil {
		return err
	}
	records := map[int32][]*kgo.Record{}
	fetches.EachPartition(func(p kgo.FetchTopicPartition) {
		if len(p.Records) > 0 {
			records[p.Partition] = append(records[p.Partition], p.Records...)
			c.update(p.Partition, func(state *partition) { state.end = max(state.end, p.LastStableOffset) })
		}
	})
	var settled sync.WaitGroup
	for number, records := range records {
		settled.Add(1)
		group.Go(func() error { return c.deliverOrPause(ctx, number, records, sync.OnceFunc(settled.Done)) })
	}
	settled.Wait()
	return nil
}

// deliverOrPause calls settled once no further fetch can overtake the records: when
// they are stored, or else their partition is paused. The server may hold back one
// that is ahead in time until the others have caught up, so they must not wait for it.
func (c *consumer) deliverOrPause(ctx context.Context, number int32, records []*kgo.Record, settled func()) error {
	defer settled()
	stored := make(chan error, 1)
	go func() { stored <- c.deliver(ctx, number, records) }()
	select {
	case err := <-stored:
		if err == nil {
			return nil
		}
		stored <- err
	case <-time.After(pauseAfter):
	}
	this := map[string][]int32{c.topic: {number}}
	c.client.PauseFetchPartitions(this)
	settled()
	err := <-stored
	if err == nil {
		c.client.ResumeFetchPartitions(this)
	}
	return err
}

// deliver makes several batches if need be: a fetch is bounded before it is decompressed.
func (c *consumer) deliver(ctx context.Context, number int32, records []*kgo.Record) error {
	var messages [][]byte
	size := 0
	for i, r := range records {
		if !r.Attrs.IsControl() {
			messages, size = flow.Append(c.sink, messages, r.Value), size+len(r.Value)
		}
		if i+1 < len(records) && size+len(records[i+1].Value) <= fetchBytes {
			continue
		}
		if err := c.store(ctx, number, r.Offset+1, messages); err != nil {
			return err
		}
		messages, size = nil, 0
	}
	return nil
}

func (c *consumer) store(ctx context.Context, number int32, next int64, messages [][]byte) error {
	at := c.update(number, func(p *partition) { p.end = max(p.end, next) }).position
	at.next = next
	err := c.sink.Deliver(ctx, connect.Batch{Partition: c.name(number), Cursor: at.String(), Messages: messages})
	if err == nil {
		c.update(number, func(p *partition) { p.next = next })
	}
	return err
}

// update changes a partition, reports its lag and returns a copy of it.
func (c *consumer) update(number int32, change func(*partition)) partition {
	c.mu.Lock()
	defer c.mu.Unlock()
	p := c.partitions[number]
	change(p)
	c.gauge.SetLag(c.name(number), max(0, p.end-p.next))
	return *p
}

func (c *consumer) name(number int32) string { return fmt.Sprintf("%s/%d", c.topic, number) }
