//go:build !linux

package listen

import "syscall"

// Only Linux tells how many datagrams a socket has dropped.

func askForDrops(_, _ string, _ syscall.RawConn) error { return nil }

func dropsSoFar([]byte) uint32 { return 0 }
