package spec

import (
	"strconv"
	"testing"
)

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
