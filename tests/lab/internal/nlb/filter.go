//go:build linux

package nlb

import (
	"encoding/binary"
	"errors"
	"net"
	"net/netip"

	"golang.org/x/sys/unix"
)

// admitOnly has the kernel drop other peers' packets, so that they time out as they do at a security group.
// A connection keeps the filter that admitted it, as it keeps its entry in a group's connection tracking.
func admitOnly(socket *net.TCPListener, peers []netip.Prefix) error {
	const (
		sourceAddress = 1<<32 - 0x100000 + 12 // SKF_NET_OFF, and the offset in an IPv4 header
		wholePacket   = 1<<32 - 1
	)
	var program []unix.SockFilter
	for _, prefix := range peers {
		program = append(program,
			unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: sourceAddress},
			unix.SockFilter{Code: unix.BPF_ALU | unix.BPF_AND | unix.BPF_K, K: binary.BigEndian.Uint32(net.CIDRMask(prefix.Bits(), 32))},
			unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: binary.BigEndian.Uint32(prefix.Masked().Addr().AsSlice()), Jf: 1},
			unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: wholePacket},
		)
	}
	program = append(program, unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K})
	raw, err := socket.SyscallConn()
	if err != nil {
		return err
	}
	var refusal error
	err = raw.Control(func(fd uintptr) {
		refusal = unix.SetsockoptSockFprog(int(fd), unix.SOL_SOCKET, unix.SO_ATTACH_FILTER,
			&unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]})
	})
	return errors.Join(err, refusal)
}
