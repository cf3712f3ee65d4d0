# Published files, through the options that the messages name.
source "$(dirname "$0")/common.sh"

melons=$data/as-saved/watermelon_gbk.csv
refuses "--encoding" fit "$melons" --target 10 -o m.json
runs fit "$melons" --target 10 --encoding gbk --effort quick -o m.json
has out "Read 30 rows"; has err "it numbers the rows"
holds test "$(grep -o '13 in' out | wc -l)" = 7
holds test "$(grep 'as numbers' out | tr -cd '"' | wc -c) $(grep 'as categories' out | tr -cd '"' | wc -c)" = "4 12"

# The error expected from the first three quarters of a drifting log is within 1.5 times that on the last.
air=$data/as-saved/AirQualityUCI.csv
head -n 7019 "$air" > early.csv
{ head -n 1 "$air"; tail -n +7020 "$air"; } > late.csv
sensors=(--target 'CO(GT)' --input 4,7,9,11,12 -o air.json)
refuses "--missing -200" fit early.csv "${sensors[@]}"
runs fit early.csv --missing -200 "${sensors[@]}"; has out "contiguous blocks"
runs evaluate air.json late.csv
cat out
holds awk '$1 == "CO(GT)" {ratio = $2 / $3} END {exit !(ratio < 1.5 && ratio > 1 / 1.5)}' out
