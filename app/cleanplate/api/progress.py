"""One steady measure of progress over reading a clip and modelling its windows."""

from collections.abc import Iterable, Iterator

from cleanplate.api.time_range import TimeRange
from cleanplate.core.job import Job, Progress
from cleanplate.core.picture import Frame
from cleanplate.media import Source

_FIT_COST = 400  # modelling a window takes about as long as reading this many frames


class Reading:
    """Follows the frames of a time range, and gives a job for the fits in between."""

    def __init__(self, source: Source, read: TimeRange, job: Job) -> None:
        self._source, self._read, self._job = source, read, job
        self._done = self._fit = 0.0
        self._finished = False
        self.fit_job = job.relayed(self._report_fit)

    def followed(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        source, start, end = self._source, self._read.start or 0, self._read.end
        length = min((t for t in (end, source.duration_hint) if t is not None), default=0) - start
        for count, frame in enumerate(frames, 1):
            if length > 0:
                share = min(1, float(frame.time - start) / length)
                self._done = max(self._done, share * count / (count + share * _FIT_COST))
            self._job.report("Reading the clip", self._done if length > 0 else None)
            yield frame
        self._finished = True

    def _report_fit(self, progress: Progress) -> None:
        fit = (progress.fraction or 0) if self._finished else 0
        if fit < self._fit:  # another fit shares what is left
            self._done += (1 - self._done) * self._fit
        self._fit = fit
        self._job.report(progress.step, self._done + (1 - self._done) * fit)
