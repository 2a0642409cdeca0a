@import dev.tidemark.cli.html.Page
@import dev.tidemark.cli.text.Sheet
@import dev.tidemark.cli.text.StackText
@import dev.tidemark.internal.evidence.Finding
@import dev.tidemark.internal.tracker.Frame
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
  @for(String sentence : page.headline().sentences())
    <p>${Page.plain(sentence)}</p>
  @endfor
  <nav aria-label="Sections">
    <a href="#findings">Findings</a>
    @for(Page.Section section : page.sections())
      <a href="#${section.id()}">${section.title()}</a>
    @endfor
  </nav>
</header>
<main>
<section id="findings">
  <h2>Findings</h2>
  @if(page.allClear() != null)
    <p class="finding healthy">${Page.plain(page.allClear())}</p>
  @endif
  @for(Finding finding : page.findings())
    <article class="finding ${finding.verdict().id()}">
      <h3><span class="verdict">${finding.verdict().id()}</span> ${Page.plain(finding.summary())}</h3>
      @for(String evidence : finding.evidence())
        <p class="evidence">${Page.plain(evidence)}</p>
      @endfor
      <dl>
        @for(String advice : finding.advice())
          <dt>${Page.plain(Page.labelled(advice).get(0))}</dt>
          <dd>${Page.plain(Page.labelled(advice).get(1))}</dd>
        @endfor
      </dl>
      @if(finding.line() != null)
        <ol class="stack">
          @for(String caller : StackText.callers(finding, false))
            <li>${Page.plain(caller)}</li>
          @endfor
        </ol>
      @endif
      @if(!finding.frames().isEmpty())
        <details>
          <summary>The whole stack, leaf first</summary>
          <ol class="stack">
            @for(Frame frame : finding.frames())
              <li>${Page.plain(frame.text())}</li>
            @endfor
          </ol>
        </details>
      @endif
    </article>
  @endfor
  @for(String remark : page.remarks())
    <p class="finding">${Page.plain(remark)}</p>
  @endfor
  @if(!page.scope().isEmpty())
    <p class="foot">${page.scope()}</p>
  @endif
</section>
@for(Page.Section section : page.sections())
  <section id="${section.id()}">
    <h2>${section.title()}</h2>
    @for(String drawing : section.drawings())
      <figure data-drawing="${drawing}"><noscript>This drawing needs JavaScript.</noscript></figure>
    @endfor
    @for(Sheet sheet : section.sheets())
      !{var columns = sheet.columns();}
      <div class="sheet" role="region" tabindex="0" aria-label="${sheet.heading().get(0)}">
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
                  <td>${line.cells().get(column)}</td>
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
