package listen

import (
	"encoding/binary"
	"errors"
	"syscall"
)

// askForDrops makes each datagram tell how many the kernel has dropped before it.
func askForDrops(_, _ string, socket syscall.RawConn) error {
	var setErr error
	err := socket.Control(func(fd uintptr) {
		setErr = syscall.SetsockoptInt(int(fd), syscall.SOL_SOCKET, syscall.SO_RXQ_OVFL, 1)
	})
	if errors.Is(setErr, syscall.ENOPROTOOPT) { // a sandbox's kernel
		return err
	}
	return errors.Join(err, setErr)
}

func dropsSoFar(control []byte) uint32 {
	messages, _ := syscall.ParseSocketControlMessage(control)
	for _, m := range messages {
		if m.Header.Level == syscall.SOL_SOCKET && m.Header.Type == syscall.SO_RXQ_OVFL && len(m.Data) >= 4 {
			return binary.NativeEndian.Uint32(m.Data)
		}
	}
	return 0
}
