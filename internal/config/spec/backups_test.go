package spec

import (
	"strings"
	"testing"

	"filippo.io/age"
)

const recipient = "age1xzttaa3ev99lw3nn2yauarr83wg503vjmgq0z0frkqpm85mun4cstn2jw3"

func backupsWith(settings string) string {
	return overlay("backups: {url: backups, recipients: ["+recipient+"]}", "backups: {"+settings+"}")
}

func TestTheDefaultsOfBackups(t *testing.T) {
	if b := mustLoad(t, backupsWith("")).Backups; b.Keep != 14 || *b.KeepDaily != 7 {
		t.Errorf("got keep %d and keepDaily %d", b.Keep, *b.KeepDaily)
	}
	if b := mustLoad(t, backupsWith("keepDaily: 0")).Backups; *b.KeepDaily != 0 {
		t.Errorf("a stated 0 became %d", *b.KeepDaily)
	}
}

func TestMistakesInBackups(t *testing.T) {
	hybrid, err := age.GenerateHybridIdentity()
	if err != nil {
		t.Fatal(err)
	}
	url := func(text string) string { return backupsWith("url: '" + text + "'") }
	expectEach(t, []mistakeCase{
		{backupsWith("url: null"), "backups.url", "is required"},
		{url("gs://bucket"), "backups.url", "only s3 and file"},
		{url("https://me:hunter2@store.example.test/bucket"), "backups.url", "only s3 and file"},
		{url("s3://me:hunter2/more@bucket"), "backups.url", "holds a credential"},
		{url("s3://bucket?secret_access_key=hunter2"), "backups.url", "holds a credential"},
		{url("s3://bucket?endpoint=https://me:hunter2@store.example.test"), "backups.url", "holds a credential"},
		{url("s3://store.example.test:9000/bucket"), "backups.url", "names no bucket"},
		{url("s3:/bucket"), "backups.url", "names no bucket"},
		{url("s3://bucket/a/../b"), "backups.url", "in its prefix"},
		{url("s3://bucket?disableSSL=true"), "backups.url", "unknown parameter"},
		{url("s3://bucket?endpoint=ftp://store.example.test"), "backups.url", "not a server's URL"},
		{url("s3://bucket?use_path_style=yes"), "backups.url", "neither true nor false"},
		{url("file://srv/backups"), "backups.url", "names a host"},
		{url("~/backups"), "backups.url", "only a shell expands"},
		{backupsWith("recipients: []"), "backups.recipients", "is required"},
		{backupsWith("recipients: [AGE-SECRET-KEY-1hunter2]"), "backups.recipients[0]", "is a private key"},
		{backupsWith(`recipients: ["# public key: ` + recipient + `\nAGE-SECRET-KEY-1hunter2"]`), "backups.recipients[0]", "is a private key"},
		{backupsWith("recipients: [" + recipient[:40] + "]"), "backups.recipients[0]", "cut short"},
		{backupsWith("recipients: [" + recipient + ", hunter2]"), "backups.recipients[1]", "is not a public key"},
		{backupsWith("recipients: [ssh-ed25519 hunter2]"), "backups.recipients[0]", "not an SSH public key"},
		{backupsWith("recipients: [" + recipient + ", " + hybrid.Recipient().String() + "]"), "backups.recipients", "mixes post-quantum"},
		{backupsWith("keep: -1"), "backups.keep", "out of range"},
		{backupsWith("secretKey: hunter2"), "backups.secretKey", "is for a bucket"},
		{backupsWith("url: 's3://bucket', accessKey: hunter2"), "backups.secretKey", "is required"},
		{backupsWith("url: 's3://bucket', secretKey: hunter2"), "backups.accessKey", "is required"},
		{backupsWith("url: 's3://bucket', ca: ca.pem"), "backups.ca", "is not a PEM certificate"},
		{hosted("stack: a") + ", " + backupsWith(""), "backups", "no etcd to back up"},
	})
}

func TestAPrivateKeyInPlaceOfTheListIsNotShown(t *testing.T) {
	_, err := Load(with(t, backupsWith("recipients: AGE-SECRET-KEY-1hunter2")))
	if err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
}

var backupLocations = map[string]BackupLocation{
	" backups ":              {Path: "backups"},
	`C:\backups`:             {Path: `C:\backups`},
	"/srv/100% mine?":        {Path: "/srv/100% mine?"},
	"file:///srv/my%20files": {Path: "/srv/my files"},
	"file://./backups":       {Path: "./backups"},
	"S3://bucket/":           {Bucket: "bucket"},
	"s3://bucket/a/b/?region=eu-west-1&profile=backups":             {Bucket: "bucket", Path: "a/b", Region: "eu-west-1", Profile: "backups"},
	"s3://bucket?endpoint=store.example.test:9000":                  {Bucket: "bucket", Endpoint: "https://store.example.test:9000", PathStyle: true},
	"s3://bucket?endpoint=http://[fd00::1]/&s3ForcePathStyle=false": {Bucket: "bucket", Endpoint: "http://[fd00::1]"},
}

func TestTheFormsOfABackupURL(t *testing.T) {
	for text, want := range backupLocations {
		if got, err := ParseBackupURL(text); err != nil || got != want {
			t.Errorf("%q: got %+v and %v, want %+v", text, got, err, want)
		}
	}
}

func FuzzParseBackupURL(f *testing.F) {
	for text := range backupLocations {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		location, err := ParseBackupURL(text)
		if err != nil || !location.IsBucket() {
			return
		}
		if again, err := ParseBackupURL(location.String()); err == nil && again != location {
			t.Errorf("%+v comes back as %+v", location, again)
		}
	})
}
