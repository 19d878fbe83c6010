//go:build !unix

package file

import "os"

// inode is unknown here, so that a file is recognised by its content alone.
func inode(os.FileInfo) uint64 { return 0 }
