package etcd

import (
	"context"
	"crypto/tls"
	"net"
	"net/netip"
	"testing"
	"time"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"

	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/bootstrap/pki/pkitest"
	"github.com/slipway/slipway/internal/plan/quorum"
	"github.com/slipway/slipway/internal/testutil/must"
)

type member struct {
	etcdserverpb.UnimplementedMaintenanceServer
}

func (*member) Status(context.Context, *etcdserverpb.StatusRequest) (*etcdserverpb.StatusResponse, error) {
	return &etcdserverpb.StatusResponse{Header: &etcdserverpb.ResponseHeader{MemberId: 7}, Errors: []string{"etcdserver: no leader"}}, nil
}

func TestAnExpiredMemberIsBelievedOnlyWhereItsExpiryIsOnRecord(t *testing.T) {
	identity, err := pki.NewIdentity(time.Now().Add(-48 * time.Hour))
	must.Succeed(t, err)
	expiry := time.Now().Add(-time.Hour)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must.Succeed(t, err)
	server := grpc.NewServer(grpc.Creds(credentials.NewTLS(&tls.Config{
		Certificates: []tls.Certificate{pkitest.Server(t, identity.Etcd, "cp", expiry)},
		ClientAuth:   tls.RequireAndVerifyClientCert, ClientCAs: identity.Etcd.Pool(),
	})))
	etcdserverpb.RegisterMaintenanceServer(server, &member{})
	go func() { _ = server.Serve(listener) }()
	defer server.Stop()

	address := netip.MustParseAddrPort(listener.Addr().String())
	client, err := New(nil, identity.Etcd)
	must.Succeed(t, err)
	client.directPort = address.Port()
	members := client.AskDirectly(t.Context(), []quorum.Peer{
		{Name: "cp", Address: address.Addr()},
		{Name: "another", Address: address.Addr(), Expiry: expiry},
		{Name: "cp", Address: address.Addr(), Expiry: expiry},
	})
	if len(members) != 1 || members[0].Name != "cp" || !members[0].Leaderless || members[0].Alarmed {
		t.Errorf("got %+v, want cp once, with no leader", members)
	}
}

func TestOnlyTheMemberThatAnAlarmNamesIsCorrupt(t *testing.T) {
	for alarm, want := range map[string][2]bool{
		"memberID:7 alarm:NOSPACE ":  {true, false},
		"memberID:7  alarm:CORRUPT":  {false, true},
		"memberID:71 alarm:CORRUPT ": {false, false},
	} {
		got := withStatus(quorum.Member{},
			&etcdserverpb.StatusResponse{Header: &etcdserverpb.ResponseHeader{MemberId: 7}, Leader: 7, Errors: []string{alarm}})
		if !got.Alarmed || got.Serves() || [2]bool{got.Full, got.Corrupt} != want {
			t.Errorf("%q gives %+v", alarm, got)
		}
	}
}
