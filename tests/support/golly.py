"""bgolly, as a second opinion."""
import subprocess

import naive
import numpy


def evolve(directory, cells, generations, boundary="torus", rule="B3/S23"):
    """Not to be trusted for B0 rules."""
    rows, columns = cells.shape
    left, top = -(columns // 2), -(rows // 2)
    path = directory / "for-bgolly.rle"
    topology = "T" if boundary == "torus" else "P"
    path.write_text(f"#CXRLE Pos={left},{top}\nx = {columns}, y = {rows}, rule = {rule}:{topology}{columns},{rows}\n"
                    f"{naive.rle(cells)}\n")
    script = "step 1\n" * generations + f"copy {left} {top} {left + columns - 1} {top + rows - 1}\nshowcut\n"
    output = subprocess.run(["bgolly", "--exec", "-", path], input=script, text=True, capture_output=True,
                            check=True).stdout
    result = numpy.zeros_like(cells)
    for line in output.splitlines():
        words = line.removeprefix("bgolly>").split()
        if len(words) == 2 and all(word.isdigit() for word in words):
            result[int(words[1]), int(words[0])] = 1
    return result


def populations(path, generations):
    """Of a pattern file on the unbounded plane, from generation 0 on."""
    output = subprocess.run(["bgolly", "-m", str(generations), "-i", "1", path], text=True, capture_output=True,
                            check=True).stdout
    return [int(line.split(": ")[1].replace(",", "")) for line in output.splitlines() if line[:1].isdigit()]


def population_after_leap(path, generations):
    """By Golly's HashLife, for a number of generations that is a power of two."""
    output = subprocess.run(["bgolly", "-a", "HashLife", "-m", str(generations), "-i", str(generations), path],
                            text=True, capture_output=True, check=True).stdout
    return int(output.split()[-1].replace(",", ""))
