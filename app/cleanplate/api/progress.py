"""One steady measure of progress over reading a clip and modelling its windows."""

from collections.abc import Iterable, Iterator

from cleanplate.core.errors import CleanplateError
from cleanplate.core.job import Job, Progress
from cleanplate.core.picture import Frame
from cleanplate.core.settings import Settings
from cleanplate.media import Source

_FIT_COST = 400  # modelling a window takes about as long as reading this many frames


class Reading:
    """Follows the frames of the chosen time range, and gives a job for the fits in between."""

    def __init__(self, source: Source, settings: Settings, job: Job) -> None:
        self._source, self._settings, self._job = source, settings, job
        self._done = self._fit = 0.0
        self._finished = False
        self.fit_job = job.relayed(self._report_fit)

    def followed(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        source, start, end = self._source, self._settings.start or 0, self._settings.end
        length = min((t for t in (end, source.duration_hint) if t is not None), default=0) - start
        count = 0
        for count, frame in enumerate(frames, 1):
            if length > 0:
                share = min(1, float(frame.time - start) / length)
                self._done = max(self._done, share * count / (count + share * _FIT_COST))
            self._job.report("Reading the clip", self._done if length > 0 else None)
            yield frame
        if count < 2:
            until = "the end" if end is None else f"{end:g} s"
            raise CleanplateError(
                f"{source.path.name} has fewer than two frames between {start:g} s and {until}."
            )
        self._finished = True

    def _report_fit(self, progress: Progress) -> None:
        fit = (progress.fraction or 0) if self._finished else 0
        if fit < self._fit:  # another fit shares what is left
            self._done += (1 - self._done) * self._fit
        self._fit = fit
        self._job.report(progress.step, self._done + (1 - self._done) * fit)
