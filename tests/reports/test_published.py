from reports.published import published_beside, published_tables

DAY2NIGHT = ["multimodal-auggan/2", "multimodal-auggan/3", "multimodal-auggan/5"]


def figure(number, heading, *stubs):
    table = published_tables()[f"multimodal-auggan/{number}"]
    (line,) = (line for b in table.blocks for line in b if tuple(line[: len(stubs)]) == stubs)
    return line[len(stubs) + table.headings.index(heading)]


def test_every_line_fills_its_table():
    for table in published_tables().values():
        widths = {len(line) for block in table.blocks for line in block}
        assert widths <= {len(table.stubs) + len(table.headings)}


def test_figures_that_the_paper_repeats_agree():
    for method in ("AugCGAN", "MUNIT", "Multimodal AugGAN"):
        assert figure(8, "AP", method) == figure(4, method, "YOLO", "B")
        for detector in ("YOLO", "Faster R-CNN"):
            assert figure(7, method, detector, "uni then multi") == figure(4, method, detector, "B")


def test_a_dataset_of_the_paper_gets_its_own_table_and_another_all():
    def numbers(kind, dataset):
        return [t.published_in.split()[1] for t in published_beside(DAY2NIGHT, kind, dataset)]

    assert numbers("detection", "viper") == ["3"]
    assert numbers("detection", "streets") == ["2", "3"]
    assert numbers("segmentation", "streets") == ["5"]
    assert numbers("classification", "streets") == []


def test_lost_figures_are_said_to_be_lost():
    (note,) = published_beside(["label-cyclegan/digits"], "classification", "mnist")
    assert "has lost its tables" in note.text
