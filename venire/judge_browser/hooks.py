from venire.judge_browser.summaries import judge_parts

snapshot_parts = judge_parts
