package guesttest

import "os"

// CanRestore gives the guest a real curl, for URLs on loopback, and an etcd image whose tool copies the snapshot to the
// file "restored".
func (g *Guest) CanRestore() {
	g.t.Helper()
	for _, name := range []string{"curl", "df", "tee", "wc"} {
		if !g.Has("bin/" + name) {
			g.link("bin", name)
		}
	}
	g.Kubeadm(`[ "$1" != config ] || echo images.example.test/etcd:3`)
	g.Fake("etcdutl", `cat "$3" >"$GUEST/restored"`)
	g.Fake("ctr", `[ "$4" != mount ] || { mkdir -p "$6/usr/local/bin" && cp "$GUEST/bin/etcdutl" "$6/usr/local/bin"; }`)
}

// Spy records the calls of a real program.
func (g *Guest) Spy(name string) {
	g.t.Helper()
	g.check(os.Rename(g.Path("bin/"+name), g.Path("real/"+name)))
	g.Fake(name, `exec "$GUEST/real/`+name+`" "$@"`)
}
