"""Derives the names that people use: Cook for Cook County, 大阪 for 大阪府."""

from __future__ import annotations

import re
from collections.abc import Iterable

from carmen2.gazetteer.entry import ALTERNATE, IS_SHORT, Name

# Words for a kind of division, where they stand before the name. "City" is absent on purpose:
# Mexico City is not called Mexico.
_BEFORE = """
    autonomous_region autonomous_province metropolitan_city metropolitan_borough royal_borough
    city_and_borough city_and_county borough canton city community county department district
    emirate governorate municipality parish prefecture principality province region state town
    cantón comuna comunidad comunidad_autónoma comunidad_foral condado departamento distrito estado
    gobernación municipio partido prefectura principado provincia región município província região
    comté département gouvernorat municipalité préfecture région wilaya comunitat comtat
    città_metropolitana contea distretto regione comune comitatul județul judeţul municipiul oraş
    bezirk freistaat kanton kreis landkreis provinz regierungsbezirk politischer_bezirk gemeente
    provincie powiat województwo okres općina opština občina obshtina grad
    daerah daerah_istimewa daerah_khusus_ibukota kabupaten kota kota_administrasi kotamadya propinsi
    provinsi wilayah wilayah_persekutuan amphoe changwat khet huyện huyen quận tỉnh thành_phố thị_xã
    mkoa_wa wilaya_ya muḩāfaz̧at markaz minţaqat ostān-e shahrestān-e wilāyat nomós
    республика республіка область община општина провинция городской_округ штат
    νομός περιφέρεια περιφερειακή_ενότητα δήμος מחוז נפת
    محافظة محافظه منطقة ولاية إمارة امارة إقليم مقاطعة بلدية جهة قضاء لواء مركز مديرية معتمدية
    استان شهرستان ولایت ضلع صوبہ پارێزگای
"""
_AFTER = """
    autonomous_region autonomous_okrug autonomous_oblast autonomous_prefecture autonomous_county
    regional_municipality district_municipality metropolitan_municipality local_municipality
    regional_district regional_unit city_and_borough census_area special_region
    borough canton county department district division emirate governorate krai kray municipality
    municipio oblast oblast' oblast’ parish prefecture province raion rayon region regency republic
    state voivodeship barrio kommun kommune län fylke maakond maakunta megye járás kraj županija
    novads pagasts apskritis ili ilçesi İlçesi rayonu viloyati oblysy aūdany
    sheng shi xian qu zizhiqu ken fu gun ku si gu do
    область обл. край район республика автономный_округ вобласць раён облысы ауданы аймаг
    जिला ज़िला জেলা বিভাগ மாவட்டம் జిల్లా ಜಿಲ್ಲೆ ജില്ല जिल्हा જિલ્લો ضلع 주 현 군
"""
_LINKS = "of the|of|de la|del|de|do|da|du|des|di|della|van|von"
# Scripts without spaces. 道 is absent, since Hokkaido is never called 北海.
_JOINED_BEFORE = "จังหวัด|อำเภอ|เขต|รัฐ|แคว้น|ខេត្ត|ແຂວງ"
_JOINED_AFTER = (
    "(?:维吾尔|維吾爾|壮族|壯族|回族)?自治[区區]|特别行政区|特別行政區|[都府県省州縣县郡市区區]"
    "|특별자치[시도]|특별시|광역시|[도시군구]"
)
_CITY_ENDINGS = ("市", "区", "區", "시", "군", "구")


def _any_of(words: str) -> str:
    longest_first = sorted(words.split(), key=len, reverse=True)
    return "|".join(re.escape(word).replace("_", " ") for word in longest_first)


_TYPE_WORD = re.compile(
    rf"^(?:{_any_of(_BEFORE)}) (?:(?:{_LINKS}) |d['’])?|[ -](?:{_any_of(_AFTER)})$"
    rf"|^(?:{_JOINED_BEFORE})|(?<=..)(?:{_JOINED_AFTER})$",
    re.IGNORECASE,
)
# What is left of Eastern Province, Distrito Federal or District of Columbia does not name it.
_NO_NAME = re.compile(
    r"(the )?((north|south)?[ -]?(east|west)?(ern)?|cent(ral|re|er|ro)|capital|federal|nacional"
    r"|national capital|federal capital|free|coast|upper|lower|metropolitan|autonomous|special"
    r"|nord|sud|est|ouest|norte|sur|sul|este|oeste|columbia|\W*\d*)",
    re.IGNORECASE,
).fullmatch


def short_names(own_name: str, names: Iterable[Name], *, is_city: bool) -> set[Name]:
    """Return each name that has a word for its kind of place, without that word."""
    if is_city:
        long_names = [name for name in names if name.text.endswith(_CITY_ENDINGS)]
    else:
        long_names = [Name(own_name, "en"), *names]
    found = set()
    for name in long_names:
        if name.kind <= ALTERNATE:
            short = _TYPE_WORD.sub("", name.text).strip()
            if short not in (name.text, own_name) and len(short) > 1 and not _NO_NAME(short):
                found.add(Name(short, name.language, IS_SHORT))
    return found
