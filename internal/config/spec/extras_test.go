package spec

import (
	"encoding/hex"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

// noise is text that gzip cannot make smaller than the size given.
func noise(seed byte, kibibytes int) string {
	data := make([]byte, kibibytes<<10)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return "x" + hex.EncodeToString(data)
}

func TestExtrasMistakes(t *testing.T) {
	file := func(s string) string { return "files: [{" + s + "}]" }
	const path, owned = "files[0].path", "Slipway sets or depends on"
	expectEach(t, []mistakeCase{
		{file("content: hunter2"), path, "is required"},
		{file("path: etc/a"), path, "not an absolute path"},
		{file("path: /etc/../a"), path, "shortest form"},
		{file(`path: "/a\nb"`), path, "control character"},
		{file("path: /etc/kubernetes"), path, "is a directory"},
		{file("path: /etc/slipway/a"), path, "belongs to"},
		{file("path: /etc/kubernetes/pki/sa.key"), path, "belongs to"},
		{file("path: /etc/keepalived/keepalived.conf") + ", endpoint: {type: keepalived}", path, "belongs to"},
		{pool(file("path: /a}, {path: /a")), general + ".files[1].path", "twice"},
		{file("path: /a, mode: 0644"), "files[0].mode", "unquoted number"},
		{file("path: /a, mode: 644"), "files[0].mode", "unquoted number"},
		{file("path: /a, mode: '0689'"), "files[0].mode", "not a file mode"},
		{file("path: /a, content: 1.50"), "files[0].content", "unquoted decimal or date"},
		{file("path: /a, content: '2024-01-05 00:00:00 +0000 UTC'"), "files[0].content", "unquoted decimal or date"},
		{`preKubeadmCommands: ["hunter2\0"]`, "preKubeadmCommands[0]", "NUL"},
		{"postKubeadmCommands: [{echo a: hunter2}]", "postKubeadmCommands[0]", "is a mapping, but must be text"},
		{"postKubeadmCommands: [[echo, hunter2]]", "postKubeadmCommands[0]", "is a list, but must be text"},
		{file("path: /a, content: " + noise(1, 29)), "files", "room for 26"},
		{file("path: /a, content: "+noise(1, 15)) + ", " + pool("preKubeadmCommands: "+noise(2, 15)), general + ".preKubeadmCommands", "room for 26"},

		{"kubelet: {args: {--v: 2}}", "kubelet.args.--v", "starts with a dash"},
		{"kubelet: {args: {node_ip: a}}", "kubelet.args.node_ip", "not a flag's name"},
		{`kubelet: {args: {v: "hunter2\n"}}`, "kubelet.args.v", "not a single line"},
		{pool("kubelet: {args: {node-labels: a}}"), general + ".kubelet.args.node-labels", owned},
		{"controlPlane: {apiServer: {args: {anonymous-auth: false}}}", "controlPlane.apiServer.args.anonymous-auth", owned},
		{"controlPlane: {controllerManager: {args: {cluster-cidr: a}}}", "controlPlane.controllerManager.args.cluster-cidr", owned},
		{"controlPlane: {etcd: {args: {initial-cluster-state: a}}}", "controlPlane.etcd.args.initial-cluster-state", owned},
		{"controlPlane: {etcd: {args: {listen-client-urls: a}}}", "controlPlane.etcd.args.listen-client-urls", owned},
		{"controlPlane: {etcd: {args: {advertise-client-urls: a}}}", "controlPlane.etcd.args.advertise-client-urls", owned},
		{"controlPlane: {scheduler: {mounts: [{path: a}]}}", "controlPlane.scheduler.mounts[0].path", "not an absolute path"},
		{"controlPlane: {apiServer: {mounts: [{path: /a}, {path: /a}]}}", "controlPlane.apiServer.mounts[1].path", "twice"},
	})
}

func TestTextIsKeptByteForByte(t *testing.T) {
	large := strings.Repeat("a", 100<<10)
	c := mustLoad(t, `files: [{path: /a, content: " \n"}, {path: /b, content: `+large+`}], preKubeadmCommands: " echo a, b\n"`)
	if c.Files[0].Content != " \n" || len(c.PreKubeadmCommands) != 1 || c.PreKubeadmCommands[0] != " echo a, b\n" {
		t.Errorf("got %q and %q", c.Files[0].Content, c.PreKubeadmCommands)
	}
	c.Files[0].Content = "\xff"
	_, err := c.Prepare()
	expect(t, problemsIn(t, err), Problem{"files[0].content", "not UTF-8", "base64"})
}

func TestPlaceholdersAreNamedWithTheirVariable(t *testing.T) {
	command := func(text string) string { return "preKubeadmCommands: [" + strconv.Quote(text) + "]" }
	file := func(text string) string { return "files: [{path: /a, content: " + strconv.Quote(text) + "}]" }
	const first = "preKubeadmCommands[0]"
	expectAdvice(t, []adviceCase{
		{command(`hostname "{{ ds.meta_data.hostname }}" hunter2`), first, "{{ ds.meta_data.hostname }}", "$SLIPWAY_NODE_NAME"},
		{command(`echo {{ds['meta_data']['local_ipv4']}}`), first, "local_ipv4", "$SLIPWAY_NODE_ADDRESS"},
		{command(`echo {{ inventory_hostname | lower }}`), first, "{{ inventory_hostname }}", "$SLIPWAY_NODE_NAME"},
		{command(`echo {{ .builtin.cluster.name }}`), first, ".builtin.cluster.name", "$SLIPWAY_CLUSTER_NAME"},
		{command(`echo {{ v1.region }}`), first, "v1.region", "the value itself"},
		{command(`echo $${COREOS_CUSTOM_HOSTNAME}`), first, "$COREOS_CUSTOM_HOSTNAME", "$SLIPWAY_NODE_NAME"},
		{command(`ping ${CONTROL_PLANE_ENDPOINT_IP}`), first, "$CONTROL_PLANE_ENDPOINT_IP", "$SLIPWAY_ENDPOINT"},
		{file("name={{ local_hostname }} hunter2"), "files[0].content", "{{ local_hostname }}", "preKubeadmCommands, with $SLIPWAY_NODE_NAME"},
		{file("## template: jinja\n{{ a }}"), "files[0].content", "Jinja", "preKubeadmCommands"},
		{"kubelet: {args: {address: '{{ node_ip }}'}}", "kubelet.args.address", "{{ node_ip }}", "the value itself"},
	})
	for _, text := range []string{
		`crictl inspect -o go-template --template '{{ .status.id }}{{ range $i, $e := .a }}{{ $e }}{{ end }}'`, `echo '{"a":{"b":1}}' ${HOME} {a,b}`,
		`sed -i "s/{{ hostname }}/$SLIPWAY_NODE_NAME/" /a`, "CLUSTER_NAME=a\necho $CLUSTER_NAME", ". /run/metadata/flatcar\necho $COREOS_CUSTOM_HOSTNAME", "echo ${CLUSTER_NAME:-a}",
	} {
		expectWarning(t, command(text)+", "+file(text), "")
	}
	expectWarning(t, command("hostname {{ node_name }}")+", "+file("legend: {{ instance }}"), first+": Slipway does not fill in {{ node_name }}; unless the command's program does, use $SLIPWAY_NODE_NAME")
}
