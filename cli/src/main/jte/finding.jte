@import dev.tidemark.cli.html.Page
@import dev.tidemark.cli.text.StackText
@import dev.tidemark.internal.evidence.Finding
@import dev.tidemark.internal.tracker.Frame
@param Finding finding
@param boolean gone
<article class="finding judged ${gone ? "gone" : finding.verdict().id()}">
  <h3><span class="verdict">${finding.verdict().id()}</span> ${Page.plain(finding.summary())}</h3>
  @if(!gone)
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
  @endif
</article>
