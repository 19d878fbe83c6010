package mqtt

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/eclipse/paho.golang/packets"

	"github.com/weir-cep/weir/internal/connect"
)

// Output opens mqtt and mqtts addresses.
func Output(a *connect.Address) (connect.Output, error) {
	b, err := brokerOf(a, "out")
	if err != nil {
		return nil, err
	}
	if strings.ContainsAny(b.Topic, "+#") {
		return nil, errors.New("an output's topic cannot have the wildcards + and #")
	}
	return connect.Redialing(func(ctx context.Context) (connect.Output, error) {
		c, err := dial(ctx, b, false)
		return &publisher{c, b.Topic}, err
	}), nil
}

type publisher struct {
	*conn
	topic string
}

func (p *publisher) Send(ctx context.Context, batch []connect.Detection) error {
	defer context.AfterFunc(ctx, func() { p.Close() })()
	allowed := window
	if limits := p.welcome.Properties; limits != nil && limits.ReceiveMaximum != nil {
		allowed = max(1, min(allowed, int(*limits.ReceiveMaximum)))
	}
	for part := range slices.Chunk(batch, allowed) {
		if err := p.publish(part); err != nil {
			return err
		}
	}
	return nil
}

func (p *publisher) publish(part []connect.Detection) error {
	all := make([]io.WriterTo, len(part))
	for i, d := range part {
		all[i] = &packets.Publish{
			PacketID: uint16(i + 1), QoS: 1, Topic: d.Topic(p.topic), Payload: d.AppendBody(nil),
			Properties: &packets.Properties{ContentType: "application/json", User: []packets.User{{Key: "id", Value: d.ID}}},
		}
	}
	if err := p.write(all...); err != nil {
		return err
	}
	for waiting := len(part); waiting > 0; {
		packet, err := p.read()
		if err != nil {
			return err
		}
		if ack, ok := packet.(*packets.Puback); ok {
			if ack.ReasonCode >= failed {
				return refusal("a detection", ack.ReasonCode, ack.Reason())
			}
			waiting--
		}
	}
	return nil
}
