package spec

import (
	"testing"
	"time"

	"github.com/slipway/slipway/internal/testutil/must"
)

func TestWhenAMaintenanceWindowOpens(t *testing.T) {
	const berlin, newYork = "timeZone: Europe/Berlin, ", "timeZone: America/New_York, "
	// 2027-01-02 is a Saturday.
	for _, test := range []struct{ window, now, opens string }{
		{`start: "02:00", duration: 1h`, "2027-01-02T01:59", "2027-01-02T02:00"},
		{`start: 2am, duration: 1h`, "2027-01-02T02:59", "2027-01-02T02:00"},
		{`start: "2:00 A.M.", duration: 1h`, "2027-01-02T03:00", "2027-01-03T02:00"},
		{`start: 12am, duration: 1h, timeZone: utc`, "2027-01-02T03:00", "2027-01-03T00:00"},
		{`days: Saturday, start: "10:30 PM", duration: 4 hours`, "2027-01-03T02:29", "2027-01-02T22:30"},
		{`days: [sat], start: "22:30:00", duration: 4h`, "2027-01-03T22:31", "2027-01-09T22:30"},
		{`days: Fri to Mon, start: 1pm, duration: 1h`, "2027-01-04T15:00", "2027-01-08T13:00"},
		{`days: weekdays, start: 1pm, duration: 1h`, "2027-01-02T13:00", "2027-01-04T13:00"},
		{`days: "Tues, Thurs and Sundays", start: 1pm, duration: 1h`, "2027-01-05T14:00", "2027-01-07T13:00"},
		{`days: Sun, start: 1pm, duration: 7d`, "2027-01-03T12:59", "2026-12-27T13:00"},
		{berlin + `days: Sun, start: "00:30", duration: 1h`, "2027-01-02T12:00", "2027-01-02T23:30"},
		{berlin + `start: "02:30", duration: 1h`, "2027-07-01T00:00", "2027-07-01T00:30"},
		// The clocks jump over its start.
		{berlin + `start: "02:30", duration: 1h`, "2027-03-28T00:00", "2027-03-28T01:00"},
		{newYork + `start: "02:30", duration: 1h`, "2027-03-14T05:00", "2027-03-14T07:00"},
		{`timeZone: America/Santiago, days: Sun, start: "00:00", duration: 1h`, "2026-09-05T12:00", "2026-09-06T04:00"},
		// They show it twice, and it opens once.
		{newYork + `start: "01:30", duration: 20m`, "2027-11-07T05:00", "2027-11-07T05:30"},
		{newYork + `start: "01:30", duration: 20m`, "2027-11-07T06:35", "2027-11-08T06:30"},
	} {
		const layout = "2006-01-02T15:04"
		now, err := time.Parse(layout, test.now)
		must.Succeed(t, err)
		opens, err := mustLoad(t, "maintenanceWindow: {"+test.window+"}").MaintenanceWindow.Next(now)
		if got := opens.UTC().Format(layout); err != nil || got != test.opens {
			t.Errorf("{%s} at %s: got %s and %v, want %s", test.window, test.now, got, err, test.opens)
		}
	}
}

func TestTheWatchersDefaults(t *testing.T) {
	c, now := mustLoad(t, backupsWith("")), time.Now()
	if want := (Remediation{NotReadyFor: Duration(10 * time.Minute), MaxUnhealthy: 1, MaxPerHour: 3}); c.RepairRules() != want {
		t.Errorf("got %+v", c.RepairRules())
	}
	if opens, err := c.MaintenanceWindow.Next(now); err != nil || !opens.Equal(now) || c.Backups.Every != 0 || c.Remediation != nil {
		t.Errorf("got a window at %s, %v, backups every %s and %+v", opens, err, c.Backups.Every, c.Remediation)
	}
}

func TestNotReadyForHasADefaultBesideAnotherKey(t *testing.T) {
	want := Remediation{NotReadyFor: Duration(10 * time.Minute), MaxUnhealthy: 1, MaxPerHour: 5}
	if got := *mustLoad(t, "remediation: {maxPerHour: 5}").Remediation; got != want {
		t.Errorf("got %+v", got)
	}
	expectEach(t, []mistakeCase{{"remediation: {maxPerHour: many}", "remediation.maxPerHour", "not a whole number"}})
}

func TestScheduledBackupsNeedAPlaceThatTheWatcherFinds(t *testing.T) {
	at := func(url string) string { return backupsWith("every: 6h, url: '" + url + "'") }
	for _, url := range []string{"backups", "../backups", "file://./backups"} {
		expectAdvice(t, []adviceCase{{at(url), "backups.url", "is a relative path", "an absolute path, or a bucket"}})
	}
	expectAccepted(t, at("/srv/backups"), at("file:///srv/backups"), at("s3://bucket/prod"))
}

func TestMistakesInTheWatchersSettings(t *testing.T) {
	window := func(settings string) string {
		return overlay("maintenanceWindow: {start: 2am, duration: 1h}", "maintenanceWindow: {"+settings+"}")
	}
	expectEach(t, []mistakeCase{
		{window("start: null"), "maintenanceWindow.start", "is required"},
		{window("start: 0200"), "maintenanceWindow.start", "is not a time of day"},
		{window("start: '24:00'"), "maintenanceWindow.start", "is not a time of day"},
		{window("start: '02:00 CET'"), "maintenanceWindow.start", "is not a time of day"},
		{window("duration: null"), "maintenanceWindow.duration", "is required"},
		{window("duration: 4"), "maintenanceWindow.duration", "has no unit"},
		{window("duration: 8d"), "maintenanceWindow.duration", "out of range"},
		{window("days: [Sat, S]"), "maintenanceWindow.days[1]", "is not a day"},
		{window("days: [Mon-]"), "maintenanceWindow.days[0]", "is not a day"},
		{window("timeZone: EST"), "maintenanceWindow.timeZone", "daylight saving"},
		{window("timeZone: Local"), "maintenanceWindow.timeZone", "daylight saving"},
		{window("timeZone: Europe/Atlantis"), "maintenanceWindow.timeZone", "is not a time zone"},
		{backupsWith("url: /srv, every: 6"), "backups.every", "has no unit"},
		{backupsWith("url: /srv, every: 10s"), "backups.every", "out of range"},
		{"remediation: {notReadyFor: 5m, maxPerHour: 101}", "remediation.maxPerHour", "out of range"},
	})
}

func FuzzMaintenanceWindow(f *testing.F) {
	f.Add("Mon-Fri and sun", "2:30 pm", "Europe/Berlin", uint32(1806195600))
	f.Fuzz(func(t *testing.T, days, start, zone string, seconds uint32) {
		now := time.Unix(int64(seconds), 0)
		window := &MaintenanceWindow{Days: []string{days}, Start: start, Duration: Duration(time.Hour), TimeZone: zone}
		opens, err := window.Next(now)
		if wait := opens.Sub(now); err == nil && (wait <= -time.Hour || wait > 8*day) {
			t.Errorf("%+v opens at %s, seen from %s", window, opens, now)
		}
	})
}
