package kafka

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weir-cep/weir/internal/connect"
)

// Output opens kafka and kafka+tls addresses.
func Output(a *connect.Address) (connect.Output, error) {
	c, err := clusterOf(a)
	if err == nil && !topicName.MatchString(connect.Detection{Type: "T"}.Topic(c.topic)) {
		err = errTopicName
	}
	return connect.Redialing(func(ctx context.Context) (connect.Output, error) {
		client, err := c.dial(ctx, kgo.AllowAutoTopicCreation(), kgo.UnknownTopicRetries(2), kgo.MetadataMinAge(time.Second))
		return &producer{client, c.topic}, err
	}), err
}

type producer struct {
	client *kgo.Client
	topic  string
}

// Send keys a record by its type, so that the detections of a type stay in order.
func (p *producer) Send(ctx context.Context, batch []connect.Detection) error {
	records := make([]*kgo.Record, len(batch))
	for i, d := range batch {
		records[i] = &kgo.Record{
			Topic: d.Topic(p.topic), Key: []byte(d.Type), Value: d.AppendBody(nil),
			Headers: []kgo.RecordHeader{{Key: "id", Value: []byte(d.ID)}},
		}
	}
	ctx, cancel := context.WithTimeout(ctx, connect.Timeout)
	defer cancel()
	// An idempotent producer heeds no context once it has sent a record.
	defer context.AfterFunc(ctx, p.client.Close)()
	for _, result := range p.client.ProduceSync(context.WithoutCancel(ctx), records...) {
		if errors.Is(result.Err, kgo.ErrClientClosed) {
			return fmt.Errorf("topic %s: no acknowledgement came: %w", result.Record.Topic, ctx.Err())
		} else if result.Err != nil {
			return fmt.Errorf("topic %s: %w", result.Record.Topic, result.Err)
		}
	}
	return nil
}

func (p *producer) Close() error {
	p.client.Close()
	return nil
}
