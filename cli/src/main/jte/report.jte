@import dev.tidemark.cli.html.Page
@import dev.tidemark.cli.text.Sheet
@import dev.tidemark.internal.evidence.Finding
@param Page page
<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">
<title>${Page.plain(page.headline().name())} · Tidemark</title>
$unsafe{"<style>" + page.styles() + "</style>"}
</head>
<body>
<header>
  <p class="brand">Tidemark <button id="theme" type="button" hidden>Dark</button></p>
  <h1>${Page.plain(page.headline().name())}</h1>
  <p class="about">${Page.plain(page.headline().about())}</p>
</header>
<main>
<section id="findings">
  <h2>Findings</h2>
  !{var lead = page.lead();}
  @if(lead.death() != null)
    <article class="finding death">
      <h3><span class="verdict">died</span> ${Page.plain(lead.death().summary())}</h3>
      @for(String detail : lead.death().details())
        <p class="evidence">${Page.plain(detail)}</p>
      @endfor
    </article>
  @endif
  @if(!lead.summary().isEmpty())
    <p class="finding summary">${Page.plain(lead.summary())}</p>
  @endif
  @if(lead.allClear() != null)
    <p class="finding healthy">${Page.plain(lead.allClear())}</p>
  @endif
  @for(Page.Group group : lead.groups())
    @if(!group.title().isEmpty())
      <h3 class="group">${group.title()}</h3>
    @endif
    @for(Finding finding : group.findings())
      @template.finding(finding, group.gone())
    @endfor
  @endfor
  @for(String remark : lead.remarks())
    <p class="finding">${Page.plain(remark)}</p>
  @endfor
  @if(!lead.scope().isEmpty())
    <p class="foot">${lead.scope()}</p>
  @endif
  @for(String sentence : page.headline().sentences())
    <p>${Page.plain(sentence)}</p>
  @endfor
</section>
<nav aria-label="Sections">
  @for(Page.Section section : page.sections())
    <a href="#${section.id()}">${section.title()}</a>
  @endfor
</nav>
@for(Page.Section section : page.sections())
  <section id="${section.id()}">
    <h2>${section.title()}</h2>
    @for(String drawing : section.drawings())
      <figure data-drawing="${drawing}"><noscript>This drawing needs JavaScript.</noscript></figure>
    @endfor
    @for(Sheet sheet : section.sheets())
      !{var columns = sheet.columns();}
      <div class="sheet${columns.size() > 2 ? " wide" : ""}" role="region" tabindex="0" aria-label="${sheet.heading().get(0)}">
        <table>
          <thead><tr>
            @for(int column : columns)
              <th scope="col">${sheet.heading().get(column)}</th>
            @endfor
          </tr></thead>
          <tbody>
            @for(Sheet.Line line : sheet.lines())
              <tr class="${line.role().name()}">
                <th scope="row" style="--share: ${Math.round(100 * line.share())}%">${Page.plain(line.cells().get(0))}</th>
                @for(int column : columns.subList(1, columns.size()))
                  <td data-label="${sheet.heading().get(column)}">${Page.plain(line.cells().get(column))}</td>
                @endfor
              </tr>
            @endfor
          </tbody>
        </table>
      </div>
      @if(!sheet.foot().isEmpty())
        <p class="foot">${sheet.foot()}</p>
      @endif
    @endfor
  </section>
@endfor
@if(!page.notes().isEmpty())
  <section id="notes">
    <h2>Notes</h2>
    @for(String note : page.notes())
      <p class="foot">${Page.plain(note)}</p>
    @endfor
  </section>
@endif
</main>
<div id="data" hidden>${page.data()}</div>
$unsafe{"<script>" + page.scripts() + "</script>"}
</body>
</html>
