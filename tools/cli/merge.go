//go:build !js

package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"reflect"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tickwire/tickwire/botclient"
)

func (a *app) reportCommand() *cobra.Command {
	var (
		html   string
		limits limits
	)
	merge := &cobra.Command{
		Use: "merge FILE...", Short: "Make one report from those of several swarms",
		Long: "Make one report from those that bots --json printed, on any number of machines.\n" +
			"It adds up their counts and histograms, so its percentiles are those of all the bots together.",
		Example: a.examples("report merge eu.json us.json --html world.html"),
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("merge needs at least one FILE")
			}
			return nil
		},
		RunE: func(_ *cobra.Command, paths []string) error {
			page, err := a.openPage(html)
			if err != nil {
				return err
			}
			merged, err := mergeReports(paths)
			if err != nil {
				return err
			}
			written := page.write(fmt.Sprintf("%d bots in %d swarms", merged.Bots, len(paths)), merged, nil)
			return cmp.Or(written, a.report(limits, merged))
		},
	}
	merge.Flags().StringVar(&html, "html", "", htmlUsage)
	limits.add(merge.Flags(), botclient.Report{})
	return group("report", "Work with the reports of load tests", merge)
}

func mergeReports(paths []string) (botclient.Report, error) {
	var reports []botclient.Report
	for _, path := range paths {
		report, err := readReport(path)
		if err != nil {
			return report, err
		}
		for i, earlier := range reports {
			if report.Joins > 0 && reflect.DeepEqual(report, earlier) {
				return report, fmt.Errorf("%s and %s are the same run, whose bots would count twice: give it once", paths[i], path)
			}
		}
		reports = append(reports, report)
	}
	return botclient.Merge(reports...), nil
}

func readReport(path string) (botclient.Report, error) {
	f, err := os.Open(path)
	if err != nil {
		return botclient.Report{}, err
	}
	defer f.Close()
	// PowerShell's > writes UTF-16, or UTF-8 with a BOM.
	report, err := botclient.ReadReport(transform.NewReader(f, unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return report, fmt.Errorf("%s: %w; give what bots --json printed on standard output", path, err)
	}
	return report, nil
}
