package spec

import (
	"regexp"
	"strings"
	"time"
	// A container may have no time zones of its own.
	_ "time/tzdata"
)

// MaintenanceWindow is when `slipway watch` may start to roll the control plane for its certificates, or to defragment etcd.
type MaintenanceWindow struct {
	// Days are those on which it opens, such as Sat, Sunday, Mon-Fri or weekends. It defaults to every day.
	Days []string `json:"days,omitempty" change:"inPlace"`
	// Start is the time of day at which it opens, such as 22:30 or 2am.
	Start string `json:"start" change:"inPlace"`
	// Duration is how long it stays open, 10m to 7d. It may run past midnight.
	Duration Duration `json:"duration" change:"inPlace"`
	// TimeZone is a name such as Europe/Berlin, whose daylight saving time it follows. It defaults to UTC.
	TimeZone string `json:"timeZone,omitempty" change:"inPlace"`
}

// Next returns when the window that is open now has opened, or else when the next one opens. Without a window it is now.
func (w *MaintenanceWindow) Next(now time.Time) (opens time.Time, err error) {
	if w == nil {
		return now, nil
	}
	zone, err := parseTimeZone(w.TimeZone)
	if err != nil {
		return opens, problemOf("maintenanceWindow.timeZone", err)
	}
	start, err := parseTimeOfDay(w.Start)
	if err != nil {
		return opens, problemOf("maintenanceWindow.start", err)
	}
	var days weekdays
	for _, text := range w.Days {
		more, err := parseDays(text)
		if err != nil {
			return opens, problemOf("maintenanceWindow.days", err)
		}
		days |= more
	}
	// A window that opened a week ago may still be open.
	year, month, today := now.In(zone).Date()
	for date := time.Date(year, month, today-8, 0, 0, 0, 0, time.UTC); ; date = date.Add(day) {
		opens = onTheClock(date.Add(start), zone)
		if (days == 0 || days.has(date.Weekday())) && now.Before(opens.Add(w.Duration.Std())) {
			return opens, nil
		}
	}
}

// onTheClock is when a zone's clocks show what wall does in UTC, or when they jump over it.
func onTheClock(wall time.Time, zone *time.Location) time.Time {
	t := time.Date(wall.Year(), wall.Month(), wall.Day(), wall.Hour(), wall.Minute(), 0, 0, zone)
	_, offset := t.Zone()
	lastChange, nextChange := t.ZoneBounds()
	switch shown := t.Add(time.Duration(offset) * time.Second); {
	case shown.Before(wall):
		return nextChange
	case shown.After(wall):
		return lastChange
	}
	return t
}

// weekdays has a bit for each time.Weekday.
type weekdays uint8

func (d weekdays) has(day time.Weekday) bool { return d&(1<<day) != 0 }

var (
	dayRange  = regexp.MustCompile(`\s*(?:-|–|\.\.|\bto\b|\bthrough\b)\s*`)
	dayGroups = strings.NewReplacer("weekends", "sat-sun", "weekend", "sat-sun", "weekdays", "mon-fri", "every day", "mon-sun", "daily", "mon-sun")
)

// parseDays reads days and ranges of days, with spaces or "and" between them.
func parseDays(text string) (days weekdays, err error) {
	invalid := mistake(quote(text)+" is not a day of the week", "write days in English, such as Sat, Sunday, Mon-Fri or weekends")
	for _, word := range strings.Fields(dayRange.ReplaceAllString(dayGroups.Replace(strings.ToLower(text)), "-")) {
		if word == "and" {
			continue
		}
		from, to, isRange := strings.Cut(word, "-")
		if !isRange {
			to = from
		}
		first, knownFirst := parseWeekday(from)
		last, knownLast := parseWeekday(to)
		if !knownFirst || !knownLast {
			return 0, invalid
		}
		for day := first; day != last; day = (day + 1) % 7 {
			days |= 1 << day
		}
		days |= 1 << last
	}
	if days == 0 {
		return 0, invalid
	}
	return days, nil
}

func parseWeekday(word string) (time.Weekday, bool) {
	word = strings.TrimSuffix(word, ".")
	for day := time.Sunday; day <= time.Saturday; day++ {
		if len(word) >= 2 && strings.HasPrefix(strings.ToLower(day.String())+"s", word) {
			return day, true
		}
	}
	return 0, false
}

const timeOfDayRemedy = `write "00:00" to "23:59" in quotes, or one such as 2am, and put its zone in timeZone`

// parseTimeOfDay returns the time since midnight. It refuses a bare number, since YAML reads 0200 as 128.
func parseTimeOfDay(text string) (time.Duration, error) {
	compact := strings.NewReplacer("a.m.", "am", "p.m.", "pm").Replace(strings.ToLower(strings.Join(strings.Fields(text), "")))
	for _, layout := range []string{"15:04", "15:04:00", "3:04pm", "3pm"} {
		if t, err := time.Parse(layout, compact); err == nil {
			return time.Duration(t.Hour())*time.Hour + time.Duration(t.Minute())*time.Minute, nil
		}
	}
	if bareNumber.MatchString(compact) {
		return 0, mistake("is not a time of day, since it has no colon", timeOfDayRemedy)
	}
	return 0, mistake(quote(text)+" is not a time of day", timeOfDayRemedy)
}

func parseTimeZone(name string) (*time.Location, error) {
	const remedy = "write UTC, or a region and a city with their capitals, such as Europe/Berlin or America/New_York"
	switch {
	case name == "", strings.EqualFold(name, "UTC"):
		return time.UTC, nil
	case !strings.Contains(name, "/"):
		return nil, mistake(quote(name)+" does not say whose daylight saving time to follow", remedy)
	}
	zone, err := time.LoadLocation(strings.ReplaceAll(name, " ", "_"))
	if err != nil {
		return nil, mistake(quote(name)+" is not a time zone", remedy)
	}
	return zone, nil
}

func (k *checker) window(w *MaintenanceWindow) {
	if w == nil {
		return
	}
	for i, text := range w.Days {
		if _, err := parseDays(text); err != nil {
			k.failWith(k.entry("maintenanceWindow.days", i), err)
		}
	}
	if w.Start == "" {
		k.fail("maintenanceWindow.start", "is required", `say when it opens, such as "22:30"`)
	}
	if _, err := parseTimeOfDay(w.Start); err != nil {
		k.failWith("maintenanceWindow.start", err)
	}
	if w.Duration == 0 {
		k.fail("maintenanceWindow.duration", "is required", "say how long it stays open, such as 4h")
	}
	k.duration("maintenanceWindow.duration", w.Duration, 10*time.Minute, 7*day)
	if _, err := parseTimeZone(w.TimeZone); err != nil {
		k.failWith("maintenanceWindow.timeZone", err)
	}
}
