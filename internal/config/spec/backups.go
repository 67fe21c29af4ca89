package spec

import (
	"cmp"
	"io"
	"path/filepath"
	"strings"
	"time"

	"filippo.io/age"
	"filippo.io/age/agessh"
)

// Backups says where a cluster's backups are kept, and who can open them.
type Backups struct {
	// URL is a directory, or a bucket as s3://BUCKET/PREFIX, which takes the parameters endpoint, region, profile and
	// use_path_style. A relative directory starts at the project's.
	URL string `json:"url" change:"inPlace"`
	// Recipients are age or SSH public keys. The private key of any one of them opens a backup.
	Recipients []string `json:"recipients" change:"inPlace"`
	// Every is how often `slipway watch` takes a backup, 1m to 365d. Left out, it takes none. With it, URL cannot be a
	// relative path.
	Every Duration `json:"every,omitzero" change:"inPlace"`
	// Keep is how many of the newest backups stay, 1 to 10000. Those taken before an upgrade are counted apart, and so are
	// those of an etcd without a quorum.
	Keep int `json:"keep,omitempty" change:"inPlace"`
	// KeepDaily also keeps the last backup of each of that many days that have one, 0 to 3650, so that many backups in a
	// short time do not push out all the older ones.
	KeepDaily *int `json:"keepDaily,omitempty" change:"inPlace"`
	// AccessKey and SecretKey are the bucket's credentials. They default to those that AWS's own tools would use.
	AccessKey string `json:"accessKey,omitempty" secret:"true" change:"inPlace"`
	SecretKey Text   `json:"secretKey,omitempty" change:"inPlace"`
	// CA is the PEM certificate that the bucket's endpoint is checked against, in place of the system's.
	CA string `json:"ca,omitempty" change:"inPlace"`
}

const (
	defaultKeep      = 14
	defaultKeepDaily = 7
	maxRecipients    = 100
)

func (b Backups) withDefaults() Backups {
	b.Keep = cmp.Or(b.Keep, defaultKeep)
	b.KeepDaily = cmp.Or(b.KeepDaily, new(defaultKeepDaily))
	return b
}

// AgeRecipients parses Recipients.
func (b Backups) AgeRecipients() ([]age.Recipient, error) {
	var recipients []age.Recipient
	for i, text := range b.Recipients {
		recipient, err := ParseRecipient(text)
		if err != nil {
			return nil, problemOf(item("backups.recipients", i), err)
		}
		recipients = append(recipients, recipient)
	}
	return recipients, nil
}

// ParseRecipient reads an age or SSH public key. Its errors never show the text, which may be a private key.
func ParseRecipient(text string) (age.Recipient, error) {
	const remedy = "give the public key that `age-keygen` prints, which starts with age1, or the line of an SSH .pub file"
	text = strings.TrimSpace(text)
	upper := strings.ToUpper(text)
	switch {
	case strings.Contains(upper, "AGE-SECRET-KEY-") || strings.Contains(upper, "AGE-PLUGIN-") || strings.Contains(upper, "PRIVATE KEY"):
		return nil, mistake("is a private key",
			"give its public key, which `age-keygen -y FILE` prints, and make a new pair if this stack file was shared")
	case strings.ContainsAny(text, "\r\n"):
		return nil, mistake("has several lines", "give each key as one line in its own list entry")
	case strings.HasPrefix(text, "ssh-") || strings.HasPrefix(text, "ecdsa-") || strings.HasPrefix(text, "sk-"):
		recipient, err := agessh.ParseRecipient(text)
		if err != nil {
			return nil, mistake("is not an SSH public key that age takes",
				"paste the whole line of an ssh-ed25519 key, or of an ssh-rsa key with at least 2048 bits")
		}
		return recipient, nil
	case !strings.HasPrefix(text, "age1"):
		return nil, mistake("is not a public key", remedy)
	}
	recipients, err := age.ParseRecipients(strings.NewReader(text))
	if err != nil {
		return nil, mistake("is mistyped, cut short, or the key of an age plugin, which Slipway does not run", remedy)
	}
	return recipients[0], nil
}

func (k *checker) backups(c Cluster) {
	b := c.Backups
	if b == nil {
		return
	}
	if c.IsHosted() {
		k.refuse("backups", "the control plane is external, so this stack has no etcd to back up",
			"remove it, and take backups where the control plane runs")
		return
	}
	k.backupStore(*b)
	k.recipients(b.Recipients)
	k.between("backups.keep", b.Keep, 1, 10000)
	k.between("backups.keepDaily", *b.KeepDaily, 0, 3650)
	if _, isBare := k.bareTimes["backups.every"]; isBare || b.Every != 0 {
		k.duration("backups.every", b.Every, time.Minute, 365*day)
	}
	if b.Every != 0 && k.sound("backups.url") && isRelativeDirectory(b.URL) {
		k.conflict("backups.url", "is a relative path, and `slipway watch`, which takes the backups of backups.every, runs in another directory",
			"write an absolute path, or a bucket as s3://BUCKET/PREFIX")
	}
}

// isRelativeDirectory takes a leading slash for absolute on Windows too, since the watcher may run on another system.
func isRelativeDirectory(url string) bool {
	location, err := ParseBackupURL(url)
	return err == nil && !location.IsBucket() && !filepath.IsAbs(location.Path) && !strings.HasPrefix(location.Path, "/")
}

func (k *checker) backupStore(b Backups) {
	location, err := ParseBackupURL(b.URL)
	if err != nil {
		k.failWith("backups.url", err)
	}
	if !k.sound("backups.url") {
		return
	}
	if !location.IsBucket() {
		for _, setting := range [][2]string{{"accessKey", b.AccessKey}, {"secretKey", string(b.SecretKey)}, {"ca", b.CA}} {
			if setting[1] != "" {
				k.refuse("backups."+setting[0], "is for a bucket, and backups.url is a directory", "remove it, or write the URL as s3://BUCKET/PREFIX")
			}
		}
		return
	}
	switch {
	case b.AccessKey != "" && b.SecretKey == "":
		k.fail("backups.secretKey", "is required with backups.accessKey", "set it: `pulumi config set --path --secret cluster.backups.secretKey`")
	case b.AccessKey == "" && b.SecretKey != "":
		k.fail("backups.accessKey", "is required with backups.secretKey", "set both, or neither to use the credentials of AWS's own tools")
	}
	if b.CA != "" {
		k.authority("backups.ca", b.CA)
	}
}

func (k *checker) recipients(texts []string) {
	const list = "backups.recipients"
	if len(texts) == 0 && k.sound(list) {
		k.fail(list, "is required", "make a key with `age-keygen -o backup.key`, keep that file safe, and list the public key that it prints")
	}
	var recipients []age.Recipient
	for i, text := range texts {
		recipient, err := ParseRecipient(text)
		if err != nil {
			k.failWith(k.entry(list, i), err)
			continue
		}
		recipients = append(recipients, recipient)
	}
	k.atMost(list, len(texts), maxRecipients, "list fewer")
	if len(recipients) == 0 || len(recipients) > maxRecipients {
		return
	}
	if _, err := age.Encrypt(io.Discard, recipients...); err != nil {
		k.conflict(list, "mixes post-quantum keys (age1pq1) with others, which age refuses", "list keys of one kind")
	}
}
