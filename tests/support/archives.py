"""Archives and the paper's sources, in miniature."""

import gzip
import io
import tarfile
import zipfile

import openpyxl

from tests.support.toy import toy_pairs


def zipped(members):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return content.getvalue()


def tarred(members, mode="w:gz"):
    with tarfile.open(fileobj=(content := io.BytesIO()), mode=mode) as archive:
        for name, data in members.items():
            info = tarfile.TarInfo(name)
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))
    return content.getvalue()


def paper_sources():
    """By HOST/PATH, laid out as their publishers lay them out. Each training source has 40 pairs of its own."""
    stock = {language: toy_pairs(500, language=language) for language in ("hi", "gu", "ne", "mr", "bn")}

    def take(language):
        return [stock[language].pop() for _ in range(40)]

    def text(pairs, form):
        return "".join(form.format(*pair) + "\n" for pair in pairs).encode()

    def sides(language, stem):
        pairs = take(language)
        return {f"{stem}.{language}": text(pairs, "{0}"), f"{stem}.en": text(pairs, "{1}")}

    iitb = "www.cfilt.iitb.ac.in/~parallelcorp/iitb_en_hi_parallel/iitb_corpus_download"
    flores = {}
    for split, pairs in (("dev", toy_pairs(10, 1)), ("devtest", toy_pairs(12, 2))):
        for code, offset in {"guj": 0x180, "npi": 0, "mar": 0, "ben": 0x80}.items():
            moved = {point: point + offset for point in range(0x900, 0x980)}
            flores[f"flores101_dataset/{split}/{code}.{split}"] = text(pairs, "{0}").decode().translate(moved).encode()
        flores[f"flores101_dataset/{split}/eng.{split}"] = text(pairs, "{1}")
    files = {
        f"{iitb}/parallel.zip": zipped(sides("hi", "parallel-n/IITB.en-hi")),
        f"{iitb}/dev_test.zip": zipped(sides("hi", "dev_test/dev") | sides("hi", "dev_test/test")),
        "lindat.mff.cuni.cz/repository/server/api/core/bitstreams/handle/11858/00-097C-0000-0023-625F-0/hindencorp05.plaintext.gz": (  # noqa: E501
            gzip.compress(text(take("hi"), "tides\t1-1\tmanual\t{1}\t{0}"))
        ),
        "www.statmt.org/wmt14/wiki-titles.tgz": tarred({"wiki/hi-en/wiki-titles.hi-en": text(take("hi"), "{} ||| {}")}),
        "data.statmt.org/wikititles/v1/wikititles-v1.gu-en.tsv.gz": gzip.compress(text(take("gu"), "{}\t{}")),
        "dl.fbaipublicfiles.com/flores101/dataset/flores101_dataset.tar.gz": tarred(flores),
        "preon.iiit.ac.in/~jerin/resources/datasets/pib-v0.tar": tarred(
            sides("mr", "pib/en-mr/train") | sides("bn", "pib/bn-en/train"), "w"
        ),
    }
    for name in ("bible", "wikipedia", "govin-clean", "opus"):
        files[f"data.statmt.org/wmt19/translation-task/{name}.gu-en.tsv.gz"] = gzip.compress(text(take("gu"), "{}\t{}"))
    for language, pair, form in (("mr", "en-mr", "1.2\t{1}\t{0}"), ("bn", "bn-en", "1.2\t{0}\t{1}")):
        files[f"data.statmt.org/pmindia/v1/parallel/pmindia.v1.{language}-en.tsv"] = text(take(language), "{1}\t{0}")
        scored = text(take(language), form) + b"1.0\tpoor\tpair\n"
        files[f"dl.fbaipublicfiles.com/laser/WikiMatrix/v1/WikiMatrix.{pair}.tsv.gz"] = gzip.compress(scored)
    opus = {
        "ne": "bible-uedin/v1 TED2020/v1 QED/v2.0a GlobalVoices/v2018q4 GNOME/v1 KDE4/v2",
        "mr": "bible-uedin/v1 TED2020/v1",
        "bn": "ALT/v20191206 OpenSubtitles/v2018 Tanzil/v1 TED2020/v1",
    }
    for language, corpora in opus.items():
        pair = "-".join(sorted([language, "en"]))
        for corpus in corpora.split():
            members = sides(language, f"{corpus.partition('/')[0]}.{pair}")
            files[f"object.pouta.csc.fi/OPUS-{corpus}/moses/{pair}.txt.zip"] = zipped(members)
    return {f"/{path}": content for path, content in files.items()}


def seed_sources():
    """The same of the grid `seed`. As in the real ones, all languages translate the same English."""
    offsets = {"bho_Deva": 0, "mag_Deva": 0, "hne_Deva": 0, "mni_Beng": 0x80, "kas_Arab": -0x2F4, "kas_Deva": 0}

    def texts(pairs):
        sources, english = ("".join(f"{line}\n" for line in side) for side in zip(*pairs, strict=True))
        moved = {code: {point: point + offset for point in range(0x900, 0x980)} for code, offset in offsets.items()}
        return {code: sources.translate(table).encode() for code, table in moved.items()} | {
            "eng_Latn": english.encode()
        }

    pairs = toy_pairs(80)
    flores = {
        f"./flores200_dataset/{split}/{code}.{split}": text
        for split, own in (("dev", pairs[:5]), ("devtest", pairs[5:10]))
        for code, text in texts(own).items()
    }
    seed = "/raw.githubusercontent.com/openlanguagedata/seed/4584967/seed"
    files = {f"{seed}/{code}": text for code, text in texts(pairs[10:]).items()}
    return files | {"/dl.fbaipublicfiles.com/nllb/flores200_dataset.tar.gz": tarred(flores)}


def workbook(**sheets):
    """An .xlsx file, from each sheet's rows."""
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(content := io.BytesIO())
    return content.getvalue()


def edited(archive, part, change):
    """A zip archive, with the text of one of its files changed."""
    with zipfile.ZipFile(io.BytesIO(archive)) as whole:
        parts = {name: whole.read(name) for name in whole.namelist()}
    return zipped(parts | {part: change(parts.get(part, b"").decode())})
