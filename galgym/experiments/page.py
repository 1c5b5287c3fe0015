"""The frame of the report's page. Its policy lets the browser run nothing and fetch nothing."""

from string import Template

PAGE = Template("""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>$title</title>
<style>
  body { font: 15px/1.5 system-ui, sans-serif; color: #1d2329; background: #fff;
         max-width: 1100px; margin: 2.5rem auto; padding: 0 1rem; }
  h1 { font-size: 1.7rem; margin: 0; overflow-wrap: anywhere; }
  h2 { font-size: 1.15rem; margin: 2.2rem 0 .8rem; padding-bottom: .3rem; border-bottom: 1px solid #dde1e5; }
  figure { margin: 0; }
  img { max-width: 100%; }
  .note { color: #59636e; font-size: .87rem; margin: .4rem 0; }
  .scrolls { overflow-x: auto; }
  table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
  th, td { padding: .25rem .8rem; white-space: nowrap; }
  th { border-bottom: 2px solid #1d2329; }
  tbody tr:nth-child(even) { background: #f4f6f8; }
  .name { text-align: left; }
  .figure { text-align: right; }
</style>
</head>
<body>
<h1>$title</h1>
<p class="note">Made by galgym. A seed poses every agent the same noise, split and initial labels.</p>
$body
</body>
</html>
""")
