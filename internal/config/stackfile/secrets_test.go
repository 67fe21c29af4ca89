package stackfile

import (
	"strings"
	"testing"
)

const withIAM = sample + "    iam: {bucket: oidc}\n"

func onF5(settings string) string {
	return edit("{host:", "{type: f5, f5: {server: bigip.test, "+settings+"}, host:")
}

func hosted(kubeconfig string) string {
	return edit("{host: 10.20.0.10}", "{}", "{cpus: 4}", "{external: {kubeconfig: "+kubeconfig+"}}")
}

func TestCredentialAndAWSWarnings(t *testing.T) {
	const managed = "mode: external, user: a, password: {secure: a}, management: "
	for text, want := range map[string]string{
		onF5("password: hunter2"):              "endpoint.f5.password: is not encrypted",
		onF5("password: {secure: a}"):          "",
		onF5("ca: {secure: a}"):                "endpoint.f5.ca: is encrypted",
		hosted("hunter2"):                      "controlPlane.external.kubeconfig: is not encrypted",
		hosted("{secure: a}"):                  "",
		edit("{host:", "{type: custom, host:"): "endpoint.type: custom works only",

		sample + "    csi: {user: a@b, password: hunter2}\n":                          "csi.password: is not encrypted",
		sample + "    csi: {user: a@b, password: {secure: a}}\n":                      "",
		sample + "    cloudProvider: {mode: inCluster, user: a, password: hunter2}\n": "cloudProvider.password: is not encrypted",
		sample + "    cloudProvider: {" + managed + "{kubeconfig: hunter2}}\n":        "cloudProvider.management.kubeconfig: is not encrypted",
		sample + "    cloudProvider: {" + managed + "{kubeconfig: {secure: a}}}\n":    "",

		sample + "    files: [{path: /a, mode: '0644', content: {secure: a}}]\n": "files[0].content: is encrypted",
		sample + "    preKubeadmCommands: [{secure: a}]\n":                       "preKubeadmCommands[0]: is encrypted",
		sample + "    kubelet: {args: {v: {secure: a}}}\n":                       "kubelet.args.v: is encrypted",

		sample + "  aws:maxRetries: 3\n":                        "",
		withIAM + "  aws:maxRetries: 3\n":                       "aws:maxRetries: is not read",
		withIAM + "  aws:secretKey: hunter2\n":                  "aws:secretKey: is not encrypted",
		withIAM + "  aws:token: hunter2\n":                      "aws:token: is not encrypted",
		withIAM + "  aws:region: a\n  aws:token: {secure: a}\n": "",
		withIAM + "  aws:assumeRole: {roleArn: a, tags: {}}\n":  "aws:assumeRole.tags: is not read",
	} {
		got := valid(t, text).Warnings
		if all := strings.Join(got, "\n"); len(got) != min(len(want), 1) || !strings.HasPrefix(all, want) || strings.Contains(all, "hunter2") {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestWhatPulumiWouldMisread(t *testing.T) {
	for text, field := range map[string]string{
		sample + "    files: [{path: /a, mode: 0644}]\n":          "files[0].mode",
		sample + "    files: [{path: /a, content: 2024-01-05}]\n": "files[0].content",
		withIAM + "  aws:assumeRole: a\n":                         "aws:assumeRole",
		withIAM + "aws:region: a\n":                               "aws:region",

		sample + "    iam: {bucket: oidc, roles: {r: {serviceAccounts: a/b, policy: {Version: 2012-10-17, Statement: [{Effect: Allow}]}}}}\n": "iam.roles.r.policy.Version",
	} {
		if got := Check([]byte(text)).Problems; len(got) != 1 || got[0].Field != field {
			t.Errorf("got %v, want a problem with %s", got, field)
		}
	}
}
